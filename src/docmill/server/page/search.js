// Searching and asking.

import { call } from "./api.js";
import { blockButton } from "./blocks.js";
import { action, byId, counted, element, fill, newest } from "./dom.js";
import { clear, show } from "./viewer.js";

const HITS = 10;
const begin = newest();

async function search(query, signal) {
  const { hits, warning } = await call("search", { json: { query, k: HITS }, signal });
  return {
    summary: [hits.length ? `${counted(hits.length, "passage")}, best first.` : "Nothing was found.", warning],
    cards: hits.map((hit) => blockButton(hit, hit.document, () => show(hit.document_id, hit))),
  };
}

async function ask(question, signal) {
  const { answer, citations, warnings } = await call("ask", { json: { question }, signal });
  const cards = new Map(citations.map((citation) => [`[${citation.number}]`, citationButton(citation)]));
  const linked = answer.split(/(\[\d+\])/).map((piece) => {
    const onclick = () => cards.get(piece).click();
    return cards.has(piece) ? element("button.citation", { onclick, ariaLabel: `Citation ${piece}` }, piece) : piece;
  });
  return {
    summary: [`${counted(cards.size, "citation")}.`, ...warnings],
    lead: element("p.card.answer.text", { dir: "auto" }, linked),
    cards: [...cards.values()],
  };
}

function citationButton(citation) {
  const block = { ...citation, id: citation.block_id, text: citation.quote, type: "citation" };
  const [documentId] = block.id.split(":");
  return blockButton(block, `[${citation.number}] ${citation.document}`, () => show(documentId, block));
}

byId("query-form").onsubmit = action(async (event) => {
  event.preventDefault();
  const run = event.submitter?.value === "ask" ? ask : search;
  byId("summary").textContent = "Looking…";
  fill(byId("results"));
  clear();
  const { summary, lead, cards } = await run(byId("query").value, begin()).catch((error) => {
    if (error.name !== "AbortError") byId("summary").textContent = "";
    throw error;
  });
  byId("summary").textContent = summary.join(" ");
  fill(byId("results"), lead, cards);
  cards[0]?.click();
});
