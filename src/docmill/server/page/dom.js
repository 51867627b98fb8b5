// Strings become text nodes, so nothing in a document is ever read as markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat().filter(Boolean);

export function element(tagAndClasses, properties = {}, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  made.append(...present(children));
  return made;
}

export const fill = (parent, ...children) => parent.replaceChildren(...present(children));

export const note = (text) => element("p.note", {}, text);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function markCurrent(chosen, among) {
  for (const other of among.querySelectorAll("[aria-current]")) other.ariaCurrent = null;
  if (chosen) chosen.ariaCurrent = "true";
}

export function showPanel(name, tab = name) {
  for (const panel of byId("panels").children) panel.hidden = panel.id !== name;
  const tabs = document.querySelector("nav");
  markCurrent(tabs.querySelector(`[data-panel=${tab}]`), tabs);
}

export function report(error) {
  if (error.name !== "AbortError") byId("problem").textContent = error.message;
}

/** An event handler whose failure is shown to the user. */
export const action = (handle) => async (event) => {
  byId("problem").textContent = "";
  try {
    await handle(event);
  } catch (error) {
    report(error);
  }
};

/** Each call cancels the work of the call before, so a slow answer never replaces a newer one. */
export function newest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
