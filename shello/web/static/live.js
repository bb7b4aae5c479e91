// Keeps the page as the server would render it now, and changes only the nodes that differ.

import { request, showProblem, sleep } from "./connection.js";

const POLL_MS = 250;

/** `decorate` adds the view's state to fresh content, before it is compared with what is shown. */
export async function keepLive(decorate = () => {}) {
  const shown = document.getElementById("live");
  let version = "";
  for (;;) {
    await sleep(POLL_MS);
    const headers = { "If-None-Match": version };
    const reply = await request(location.pathname + location.search, { headers });
    showProblem(reply.status >= 400 ? reply.text : "");
    if (!reply.ok) continue;
    version = reply.headers.get("ETag");
    const page = new DOMParser().parseFromString(reply.text, "text/html");
    const fresh = page.getElementById("live");
    document.title = page.title;
    decorate(fresh);
    update(shown, fresh);
  }
}

/** Makes `shown` like `fresh`. What is unchanged keeps its focus, selection and place. */
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeName !== fresh.nodeName || shown.nodeType !== Node.ELEMENT_NODE) {
    return shown.replaceWith(fresh);
  }
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  const old = [...shown.childNodes];
  const wanted = [...fresh.childNodes];
  while (old.length && wanted.length && old.at(-1).isEqualNode(wanted.at(-1))) {
    old.pop();
    wanted.pop();
  }
  const following = shown.childNodes[old.length] ?? null;
  wanted.forEach((node, n) => (old[n] ? update(old[n], node) : shown.insertBefore(node, following)));
  for (const node of old.slice(wanted.length)) node.remove();
}
