// The list of documents, uploads and their progress, and one document's blocks.

import { call, listDocuments, progress } from "./api.js";
import { blockButton } from "./blocks.js";
import { action, byId, counted, element, fill, newest, note, report, showPanel } from "./dom.js";
import { clear, part, runLink, show } from "./viewer.js";

const STATES = {
  PENDING_UPLOAD: "Awaiting its file",
  UPLOADED: "Queued",
  PROCESSING: "Processing",
  PROCESSED: "Searchable",
  FAILED: "Failed",
};
const MOST_WATCHED = 50;
const BLOCKS_AT_ONCE = 200;
const RECONNECT_MS = 2000;

const list = byId("document-list");
const rows = new Map();
const unfinished = new Set();
const beginWatch = newest();
let cursor;

export function heading(record) {
  const onclick = action(() => openDocument(record));
  const name = record.live_version ? element("button.link", { onclick }, record.title) : element("strong", {}, record.title);
  return element("div.line", {}, name, element(`span.tag.${record.status.toLowerCase()}`, {}, STATES[record.status]));
}

function facts({ version, blocks, flags }) {
  const counts = Object.entries({ block: blocks, flag: flags.length }).filter(([, count]) => count);
  return [`version ${version}`, ...counts.map(([noun, count]) => counted(count, noun))].join(" · ");
}

function draw(record, stage) {
  if (!rows.has(record.id)) rows.set(record.id, { row: element("article.card") });
  const { row } = Object.assign(rows.get(record.id), { record });
  const busy = ["UPLOADED", "PROCESSING"].includes(record.status);
  unfinished[busy ? "add" : "delete"](record.id);
  fill(
    row,
    heading(record),
    busy && element("progress", { ariaLabel: "Progress" }),
    element("div.line", {}, note(busy ? stage : facts(record)), runLink(record)),
    record.error && element("p.error", {}, record.error),
  );
  return row;
}

// One stream serves every row, since a browser opens few connections to one server.
async function watch() {
  const signal = beginWatch();
  while (unfinished.size && !signal.aborted) {
    try {
      for await (const event of progress([...unfinished].slice(0, MOST_WATCHED), signal)) await advance(event, signal);
    } catch (error) {
      if (error.status < 429) return report(error); // anything else may pass
    }
    await new Promise((resume) => setTimeout(resume, RECONNECT_MS));
  }
}

async function advance({ id, stage, status, detail, error }, signal) {
  const { row, record } = rows.get(id);
  if (status === "GONE") {
    unfinished.delete(id);
    row.remove();
  } else if (["PROCESSED", "FAILED"].includes(status)) draw(await call(`documents/${id}`, { signal }));
  else draw({ ...record, status, error }, [stage, detail !== error && detail].filter(Boolean).join(": "));
}

export async function loadDocuments(after) {
  const { documents, next } = await listDocuments({}, after);
  if (!after) {
    unfinished.clear();
    fill(list, [...list.querySelectorAll(".sending")]);
  }
  list.append(...documents.map((record) => draw(record)));
  cursor = next;
  byId("more").hidden = !next;
  watch();
}

export async function upload(files) {
  showPanel("documents");
  const waiting = files.map((file) => {
    const row = element("article.card.sending", {}, element("strong", {}, file.name), note("Uploading…"));
    list.prepend(row);
    return [file, row];
  });
  for (const [file, row] of waiting) {
    const body = new FormData();
    body.append("title", file.name); // a browser escapes the quotes in a file's own name
    body.append("file", file);
    try {
      const accepted = await call("documents", { method: "POST", body });
      row.replaceWith(draw({ ...accepted, title: file.name, flags: [] }));
      watch();
    } catch (error) {
      row.classList.remove("sending");
      row.lastChild.replaceWith(element("p.error", {}, `Not uploaded. ${error.message}`));
    }
  }
}

async function openDocument(record) {
  clear();
  const { blocks } = await part(record, "blocks");
  const from = document.querySelector("nav [aria-current]");
  const back = element("button", { onclick: () => (from.click(), from.focus()) }, "‹ Back");
  const stack = element("div.stack");
  const more = element("button", {}, "Show more");
  more.onclick = () => {
    const next = blocks.slice(stack.children.length, stack.children.length + BLOCKS_AT_ONCE);
    stack.append(...next.map((block) => blockButton(block, null, () => show(record.id, block))));
    more.hidden = stack.children.length === blocks.length;
  };
  more.click();
  fill(byId("blocks"), element("div.line", {}, element("h2", {}, record.title), back), note(facts(record)), stack, more);
  showPanel("blocks", from.dataset.panel);
  back.focus();
  if (record.pages) await show(record.id);
  else stack.firstChild?.click();
}

byId("more").onclick = action(() => loadDocuments(cursor));
byId("files").onchange = action(({ target }) => {
  const files = [...target.files];
  target.value = "";
  return upload(files);
});
