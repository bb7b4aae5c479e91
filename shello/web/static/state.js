// The state of the view. It lives in the URL's fragment, so a reload, Back and a bookmark keep it.

const listeners = [];

export const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Returns the fragment for the state with these changes. An empty value removes its key. */
export function fragment(changes) {
  const kept = Object.entries({ ...state(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(kept)}`;
}

/** Changes the view, as a step that Back undoes unless it `replaces` the last one. */
export function go(changes, { replaces = false } = {}) {
  history[replaces ? "replaceState" : "pushState"](null, "", fragment(changes));
  notify();
}

/** Records what the view shows already. */
export function remember(changes) {
  history.replaceState(null, "", fragment(changes));
}

/** Calls `listener` now, and after each change. */
export function watch(listener) {
  listeners.push(listener);
  listener(state());
}

function notify() {
  for (const listener of listeners) listener(state());
}

addEventListener("popstate", notify);
