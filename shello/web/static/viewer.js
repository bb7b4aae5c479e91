// The viewer: an output's lines, fetched as they scroll into sight, so that its size is no matter.
//
// Its state: `output`; the cited `line` or range; `at`, the top line; `find` and `regex`; and
// `within`, whether only the lines of the picked window show.

import { request, sleep } from "./connection.js";
import { fragment, go, remember, state, watch } from "./state.js";

const MAX_ROWS = 1000;
const NEAR_PX = 600;
const RUNNING_POLL_MS = 500;
const STILL_RUNNING = 409;
const LAST = Number.MAX_SAFE_INTEGER;
const CLOSED = { output: "", line: "", at: "", find: "", regex: "", within: "" };

const part = name => document.getElementById(`viewer-${name}`);
const viewer = document.getElementById("viewer");
const [scroller, rows, form] = ["scroller", "rows", "form"].map(part);
const lineNumber = text => Math.min(Math.max(parseInt(text) || 0, 0), LAST);
let reading = null;
let opener = null;

/** One selection of an output's lines, and the part of it that is on the page. */
class Reading {
  constructor(view) {
    this.view = view;
    this.controller = new AbortController();
    this.cited = (view.line ?? "").split("-").map(lineNumber);
    this.isFiltered = Boolean(view.find || hasWindow(view));
    const start = lineNumber(view.at) || this.cited[0] || 1;
    this.above = { backward: true, resume: start - 1, label: part("above") };
    this.below = { backward: false, resume: start, label: part("below") };
  }

  async start() {
    rows.replaceChildren();
    for (const name of ["command", "note", "above", "below"]) part(name).textContent = "";
    part("title").textContent = this.view.output;
    await this.fill(this.below, { once: true });
    if (!this.hasFailed) await this.fill(this.above, { once: true });
    if (this !== reading) return;
    if (!this.view.at) rows.querySelector(".cited")?.scrollIntoView({ block: "center" });
    if (this.cited[0] > this.total) part("note").append(` There is no line ${this.cited[0]}.`);
    this.hasStarted = true;
    this.fillBoth();
  }

  fillBoth() {
    if (this.hasStarted) for (const edge of [this.above, this.below]) this.fill(edge);
  }

  /** Fetches lines for as long as an edge of what is shown is near. */
  async fill(edge, { once = false } = {}) {
    if (edge.isBusy) return;
    edge.isBusy = true;
    try {
      while (edge.resume && (once || isNear(edge))) {
        await this.extend(edge);
        if (once) break;
      }
    } catch (error) {
      if (this !== reading) return;
      this.hasFailed = true;
      edge.resume = null;
      edge.label.textContent = "";
      part("note").textContent = error.message;
    } finally {
      edge.isBusy = false;
    }
  }

  async extend(edge) {
    const [start, began] = [edge.resume, performance.now()];
    edge.label.textContent = this.progress(edge);
    const page = await this.fetch(start, edge.backward);
    if (edge.resume !== start) return; // rows were dropped from this edge meanwhile
    this.total = page.total;
    part("title").textContent = `${this.view.output} · ${page.total.toLocaleString("en")} lines`;
    part("command").textContent = page.command;
    part("note").textContent = page.note;
    edge.resume = page.resume;
    this.insert(page.lines, edge);
    this.labelEdges(page.running);
    if (page.running && !page.resume && !edge.backward) this.awaitMore(performance.now() - began);
  }

  async fetch(start, backward) {
    const { output, find = "", regex, since, until } = this.view;
    const window = hasWindow(this.view) ? { since, until } : {};
    const query = new URLSearchParams({ start, backward, find, regex: Boolean(regex), ...window });
    const url = `${location.pathname}/${encodeURIComponent(output)}?${query}`;
    for (;;) {
      const reply = await request(url, { signal: this.controller.signal });
      if (reply.ok) {
        const page = JSON.parse(reply.text);
        if (page.times_read === null) return page;
        part("below").textContent = `Reading the lines' times… ${percent(page.times_read)}`;
      } else if (reply.status === STILL_RUNNING) {
        part("note").textContent = reply.text;
        await sleep(RUNNING_POLL_MS);
      } else {
        throw new Error(reply.text);
      }
    }
  }

  /** A running output is masked afresh each time, so a large one is asked for less often. */
  async awaitMore(lastTookMs) {
    await sleep(Math.max(RUNNING_POLL_MS, 4 * lastTookMs));
    this.below.resume ??= Math.max(1, this.total); // the last line may have grown
    if (this === reading) this.fill(this.below);
  }

  /** Adds lines at one edge and drops some at the other, and what is in sight stays put. */
  insert(lines, edge) {
    if (!edge.backward && lines[0]?.[0] === numberOf(rows.lastChild)) rows.lastChild.remove();
    const anchor = topRow();
    const top = anchor?.getBoundingClientRect().top;
    rows[edge.backward ? "prepend" : "append"](...lines.map(line => this.row(...line)));
    while (rows.childElementCount > MAX_ROWS) {
      const dropped = edge.backward ? rows.lastChild : rows.firstChild;
      (edge.backward ? this.below : this.above).resume = numberOf(dropped);
      dropped.remove();
    }
    if (anchor?.isConnected) scroller.scrollTop += anchor.getBoundingClientRect().top - top;
    else if (edge.backward) scroller.scrollTop = scroller.scrollHeight;
  }

  row(number, parts) {
    const [row, link, text] = ["div", "a", "code"].map(name => document.createElement(name));
    row.dataset.line = link.textContent = number;
    row.classList.toggle("cited", number >= this.cited[0] && number <= this.cited.at(-1));
    link.href = fragment({ ...CLOSED, output: this.view.output, line: number });
    link.title = "Show this line in context";
    link.tabIndex = this.isFiltered ? 0 : -1;
    parts.forEach((piece, n) => {
      (n % 2 ? text.appendChild(document.createElement("mark")) : text).append(piece);
    });
    row.append(link, text);
    return row;
  }

  progress(edge) {
    if (!(this.view.find && this.total)) return "Reading…";
    const place = Math.min(edge.resume, this.total) / this.total;
    return `Searching… ${percent(edge.backward ? 1 - place : place)}`;
  }

  labelEdges(isRunning) {
    const what = this.view.find ? "matches" : this.isFiltered ? "lines in the window" : "lines";
    const isEmpty = !rows.firstChild && !this.above.resume;
    const end = isRunning ? "Still running…" : `No ${isEmpty ? "" : "more "}${what}.`;
    this.above.label.textContent = this.above.resume ? "…" : "";
    this.below.label.textContent = this.below.resume ? "…" : end;
  }
}

const hasWindow = view => Boolean(view.within && view.since && view.until);
const percent = share => `${Math.floor(100 * share)}%`;
const numberOf = row => Number(row?.dataset.line);

function isNear(edge) {
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  return (edge.backward ? scrollTop : scrollHeight - scrollTop - clientHeight) < NEAR_PX;
}

function topRow() {
  const { top } = scroller.getBoundingClientRect();
  return [...rows.children].find(row => row.getBoundingClientRect().bottom > top + 1);
}

/** Returns what decides the lines that show. Scrolling changes `at` without a new reading. */
function selectionOf(view) {
  const window = hasWindow(view) ? [view.since, view.until] : [];
  return JSON.stringify([Object.keys(CLOSED).map(key => view[key]), window]);
}

function show(view) {
  part("window").hidden = !(view.since && view.until);
  if (reading && selectionOf(view) === selectionOf(reading.view)) return;
  const wasOpen = Boolean(reading);
  const hadFocus = viewer.contains(document.activeElement);
  reading?.controller.abort();
  reading = view.output ? new Reading(view) : null;
  viewer.hidden = !reading;
  if (!reading) return wasOpen && opener?.focus({ preventScroll: true });
  form.elements.find.value = view.find ?? "";
  form.elements.regex.checked = Boolean(view.regex);
  form.elements.within.checked = Boolean(view.within);
  reading.start();
  if (!wasOpen || (hadFocus && !form.contains(document.activeElement))) scroller.focus();
}

/** Opens an output, at the `line` or `within` the window. Closing it gives `source` the focus. */
export function openOutput(place, source) {
  opener = source;
  go({ ...CLOSED, ...place });
  scroller.focus();
}

function search() {
  const { find, regex, within } = form.elements;
  const flag = box => (box.checked ? 1 : "");
  const isFiltered = find.value || within.checked;
  const at = isFiltered ? 1 : state().line ? "" : state().at;
  go({ find: find.value, regex: flag(regex), within: flag(within), at });
}

const jumpTo = at => go({ at }, { replaces: true });

form.addEventListener("submit", event => {
  event.preventDefault();
  search();
});
form.addEventListener("change", event => event.target.type === "checkbox" && search());
form.elements.find.addEventListener("input", ({ target }) => !target.value && state().find && search());
part("jump").addEventListener("submit", event => {
  event.preventDefault();
  go({ ...CLOSED, output: state().output, line: event.target.elements.line.value });
  event.target.reset();
});
part("start").addEventListener("click", () => jumpTo(1));
part("end").addEventListener("click", () => jumpTo(LAST));
part("close").addEventListener("click", () => go(CLOSED));

let scrollTimer;
scroller.addEventListener("scroll", () => {
  const scrolled = reading;
  scrolled?.fillBoth();
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(() => {
    if (!scrolled?.hasStarted || scrolled !== reading || !rows.firstChild) return;
    remember({ at: (reading.view.at = String(numberOf(topRow()))) });
  }, 150);
});

addEventListener("keydown", event => {
  if (!reading || event.ctrlKey || event.metaKey || event.altKey) return;
  const keys = { Escape: () => go(CLOSED) };
  if (!event.target.matches("input")) keys["/"] = () => form.elements.find.select();
  if (scroller.contains(event.target)) {
    Object.assign(keys, { Home: () => jumpTo(1), End: () => jumpTo(LAST) });
  }
  if (event.defaultPrevented || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});

watch(show);
