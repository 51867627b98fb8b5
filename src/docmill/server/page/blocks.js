// How a block and its place in a document are shown.

import { action, byId, element, markCurrent } from "./dom.js";

export function place({ page_start: first, page_end: last, heading_path, payload, cells }) {
  const pages = first && (first === last ? `page ${first}` : `pages ${first}–${last}`);
  const range = cells ?? (payload?.range && `${payload.sheet} ${payload.range}`);
  return [range || pages, heading_path.join(" › ")].filter(Boolean).join(" · ");
}

export function content({ text, payload }) {
  if (!payload?.rows) return element("span.text", { dir: "auto" }, text);
  const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element(
    "table",
    {},
    payload.caption && element("caption", {}, payload.caption),
    payload.columns.some(Boolean) && row("th", payload.columns),
    payload.rows.map((cells) => row("td", cells)),
  );
}

export function blockButton(block, title, open) {
  const button = element(
    "button.card.block",
    {},
    element("span.line", {}, title && element("strong", {}, title), element("span.tag", {}, block.type)),
    element("span.note", {}, place(block)),
    content(block),
  );
  button.onclick = action(() => {
    markCurrent(button, byId("panels"));
    return open();
  });
  return button;
}
