// The source of a block: its page with the boxes marked, or else the blocks around it.

import { call, request } from "./api.js";
import { content, place } from "./blocks.js";
import { action, byId, element, fill, newest, note } from "./dom.js";

const NEIGHBOURS = 3;
const BOX_MARGIN = 3; // points

const viewer = byId("viewer");
const begin = newest();
let kept = {};

/** A part of a document's live version. Those of the last one viewed are kept. */
export async function part(record, name) {
  const key = `${record.id} ${record.live_version}`;
  if (kept.key !== key) kept = { key };
  const parts = kept;
  return (parts[name] ??= await call(`documents/${record.id}/${name}`));
}

export function runLink({ run_url }) {
  const link = { href: run_url, target: "_blank", rel: "noreferrer" };
  return /^https?:/.test(run_url) && element("a", link, "Prefect run");
}

export function clear() {
  begin();
  fill(viewer);
}

/** `block` is a hit, a citation or one of the document's blocks; without one, the first page. */
export async function show(id, block) {
  const signal = begin();
  const record = await call(`documents/${id}`, { signal });
  if (block && block.version !== record.live_version) {
    throw new Error("This document has a newer version. Search again, or open it again.");
  }
  const source = { record, block, signal };
  if (block ? block.boxes.length : record.pages) await showPage(source, block?.boxes[0].page ?? 1);
  else await showNeighbours(source);
}

function display({ record, signal }, controls, ...body) {
  signal.throwIfAborted();
  const focused = viewer.contains(document.activeElement) && document.activeElement.ariaLabel;
  fill(viewer, element("div.bar", {}, element("h2", {}, record.title), runLink(record), controls), body);
  if (focused) (viewer.querySelector(`[aria-label="${focused}"]:enabled`) ?? viewer).focus();
  viewer.scrollTop = 0;
  viewer.querySelector(".highlight, .cited")?.scrollIntoView({ block: "center" });
}

async function showPage(source, number) {
  const { record, block, signal } = source;
  let picture;
  try {
    picture = await (await request(`documents/${record.id}/pages/${number}`, { signal })).blob();
  } catch (error) {
    if (![404, 422].includes(error.status)) throw error;
    return showNeighbours(source, error.message);
  }
  const image = element("img", { src: URL.createObjectURL(picture), alt: `Page ${number}` });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const boxes = block?.boxes.filter((box) => box.page === number) ?? [];
  const { pages } = await part(record, "ir");
  const size = pages.find((page) => page.number === number);
  const turn = (sign, ariaLabel, to) => {
    const onclick = action(() => showPage(source, to));
    return element("button", { ariaLabel, onclick, disabled: to < 1 || to > pages.length }, sign);
  };
  const controls = element(
    "span.line",
    {},
    turn("‹", "Previous page", number - 1),
    `Page ${number} of ${pages.length}`,
    turn("›", "Next page", number + 1),
  );
  display(source, controls, element("div.sheet", {}, image, boxes.map((box) => highlight(box, size))));
}

function highlight({ x0, y0, x1, y1 }, { width, height }) {
  const mark = element("mark.highlight");
  Object.assign(mark.style, {
    left: `${(100 * (x0 - BOX_MARGIN)) / width}%`,
    top: `${(100 * (y0 - BOX_MARGIN)) / height}%`,
    width: `${(100 * (x1 - x0 + 2 * BOX_MARGIN)) / width}%`,
    height: `${(100 * (y1 - y0 + 2 * BOX_MARGIN)) / height}%`,
  });
  return mark;
}

async function showNeighbours(source, reason) {
  const { blocks } = await part(source.record, "blocks");
  const at = blocks.findIndex(({ id }) => id === source.block?.id);
  const near = blocks.slice(Math.max(at - NEIGHBOURS, 0), at + NEIGHBOURS + 1);
  const passages = near.map((block) =>
    element(block === blocks[at] ? "div.passage.cited" : "div.passage", {}, note(place(block)), content(block)),
  );
  display(source, null, element("div.sheet.flowing", {}, reason && note(reason), passages));
}
