// Signing in, and moving between the sections.

import { call } from "./api.js";
import { loadDocuments, upload } from "./documents.js";
import { action, byId, showPanel } from "./dom.js";
import { loadReview } from "./review.js";
import "./search.js";

const OPENERS = { search: () => byId("query").focus(), documents: loadDocuments, review: loadReview };

function open(panel) {
  showPanel(panel);
  return OPENERS[panel]();
}

async function start() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("key");
  if (linked) {
    sessionStorage.setItem("key", linked);
    history.replaceState(null, "", location.pathname);
  }
  let caller;
  try {
    caller = sessionStorage.getItem("key") && (await call("me"));
  } catch (error) {
    if (error.status === 401) sessionStorage.removeItem("key");
    throw error;
  } finally {
    byId("sign-in").hidden = Boolean(caller);
    for (const part of document.querySelectorAll("nav, main, #account")) part.hidden = !caller;
  }
  if (!caller) return byId("key").focus();
  document.body.classList.toggle("may-write", caller.write);
  byId("caller").textContent = [caller.tenant, ...caller.roles, !caller.write && "read only"].filter(Boolean).join(" · ");
  await open("documents");
}

byId("sign-in").onsubmit = action((event) => {
  event.preventDefault();
  sessionStorage.setItem("key", byId("key").value.trim());
  event.target.reset();
  return start();
});

byId("sign-out").onclick = () => {
  sessionStorage.removeItem("key");
  location.reload();
};

for (const tab of document.querySelectorAll("nav button")) tab.onclick = action(() => open(tab.dataset.panel));

// A new key starts afresh, so that nothing read with the last one stays on the screen.
addEventListener("hashchange", () => location.reload());

addEventListener("dragover", (event) => event.preventDefault());
addEventListener(
  "drop",
  action((event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    return upload([...event.dataTransfer.files]);
  }),
);

action(start)();
