// A conversation's page: applies the view's state to what the server renders.

import { keepLive } from "./live.js";
import { go, remember, state, watch } from "./state.js";
import { openOutput } from "./viewer.js";
import { showWindow } from "./window.js";

const live = document.getElementById("live");

// The oldest first, so that a new one changes no other's number.
const foldsIn = root => [...root.querySelectorAll("details")].reverse();

function decorate(root) {
  const view = state();
  const unfolded = (view.open ?? "").split(",");
  foldsIn(root).forEach((details, n) => (details.open = unfolded.includes(`${n}`)));
  showWindow(root, view);
  for (const name of root.querySelectorAll(".timeline small > span")) {
    if (!name.children.length && /^cmd_\d+$/.test(name.textContent)) linkToOutput(name);
  }
}

function linkToOutput(name) {
  const link = document.createElement("a");
  link.href = `#output=${name.textContent}`;
  link.append(...name.childNodes);
  name.append(link);
}

// A link to an output keeps the rest of the state, such as the window.
live.addEventListener("click", event => {
  const link = event.target.closest('a[href^="#output="]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const top = link.getBoundingClientRect().top;
  openOutput(Object.fromEntries(new URLSearchParams(link.hash.slice(1))), link);
  scrollBy(0, link.getBoundingClientRect().top - top); // the page narrows beside the viewer
});

live.addEventListener("change", ({ target }) => {
  if (target.name === "brief") go({ brief: target.checked ? 1 : "" }, { replaces: true });
});

live.addEventListener(
  "toggle",
  () => {
    remember({ open: foldsIn(live).flatMap((details, n) => (details.open ? [n] : [])).join() });
  },
  { capture: true },
);

watch(() => decorate(live));
keepLive(decorate);
