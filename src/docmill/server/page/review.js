// Flags to accept or reject, and failures to retry.

import { listDocuments, request } from "./api.js";
import { heading } from "./documents.js";
import { action, byId, element, fill, note } from "./dom.js";
import { clear, runLink } from "./viewer.js";

function decision(label, send) {
  const onclick = action(async () => {
    await send();
    await loadReview();
    byId("review").focus();
  });
  return element("button.writing", { onclick }, label);
}

function flagCards(record) {
  return [...new Set(record.flags.map((flag) => flag.kind))].map((kind) => {
    const send = (decision) =>
      request(`documents/${record.id}/flags`, { json: { version: record.version, kind, decision } });
    const reject = () => confirm(`Take ${record.title} out of search?`) && send("reject").then(clear);
    return element(
      "article.card",
      {},
      heading(record),
      record.flags.filter((flag) => flag.kind === kind).map((flag) => element("p", {}, flag.detail)),
      element("div.line", {}, note(kind.replaceAll("_", " ")), decision("Accept", () => send("accept")), decision("Reject", reject)),
    );
  });
}

function failureCard(record) {
  const retry = () => request(`documents/${record.id}/retry`, { method: "POST" });
  return element(
    "article.card",
    {},
    heading(record),
    element("p.error", {}, record.error),
    element("div.line", {}, note(record.dead_letter && "dead letter"), runLink(record), record.dead_letter && decision("Retry", retry)),
  );
}

async function load(list, filter, cards, cursor) {
  const { documents, next } = await listDocuments(filter, cursor);
  const more = next && element("button", { onclick: action(() => load(list, filter, cards, next)) }, "Show more");
  fill(list, cursor && [...list.querySelectorAll("article")], documents.flatMap(cards), more);
}

export const loadReview = () =>
  Promise.all([
    load(byId("flags"), { flagged: true }, flagCards),
    load(byId("failures"), { status: "FAILED" }, failureCard),
  ]);
