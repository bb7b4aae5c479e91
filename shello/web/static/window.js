// Picks a window of time, by dragging on the charts or with their sliders, and narrows the
// timeline to it. Its state is `since` and `until`, in Unix seconds.

import { go, state } from "./state.js";

const MIN_DRAG_PX = 4;
const NO_WINDOW = { since: "", until: "", within: "" };
const live = document.getElementById("live");

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const clock = seconds => new Date(seconds * 1000).toISOString().slice(11, 19);

/** The time axis of a figure, whose whole width is 100. */
function axisOf(figure) {
  const { start, end } = figure.querySelector(".plot").dataset;
  return {
    whole: { since: Math.floor(start), until: Math.ceil(end) },
    timeAt: x => Math.round(+start + ((end - start) * clamp(x, 0, 100)) / 100),
    placeOf: time => clamp((100 * (time - start)) / (end - start), 0, 100),
    steps: clamp(Math.floor(end - start), 1, 100), // of a slider, each a second or more
  };
}

function windowOf({ since, until }) {
  const isTime = text => /^\d{1,11}$/.test(text);
  return isTime(since) && isTime(until) ? { since: +since, until: +until } : null;
}

/** Shows the view's window in `root`. Doing so twice changes nothing. */
export function showWindow(root, view) {
  const picked = windowOf(view);
  for (const figure of root.querySelectorAll("figure.charts")) showOnCharts(figure, picked);
  const timeline = root.querySelector(".timeline");
  if (timeline) narrow(timeline, picked, Boolean(view.brief));
}

function showOnCharts(figure, picked) {
  const axis = axisOf(figure);
  const ends = picked ?? axis.whole;
  const [left, right] = [ends.since, ends.until].map(axis.placeOf);
  for (const plot of figure.querySelectorAll(".plot")) {
    const shade = plot.querySelector(".picked") ?? plot.appendChild(svgElement("rect"));
    const attributes = { class: "picked", x: left, width: picked ? right - left : 0, height: 100 };
    for (const [name, value] of Object.entries(attributes)) shade.setAttribute(name, value);
  }
  const picker = controls("picker", figure.querySelector("figcaption"));
  for (const slider of picker.querySelectorAll("input")) {
    slider.max = axis.steps;
    slider.value = slider.defaultValue = Math.round((axis.placeOf(ends[slider.name]) * axis.steps) / 100);
    slider.setAttribute("aria-valuetext", `${clock(ends[slider.name])} UTC`);
  }
  const caption = picker.querySelector("p");
  const words = picked
    ? `${clock(picked.since)} to ${clock(picked.until)} UTC`
    : "Drag on a chart, or move the sliders, to pick a window.";
  if (caption.firstChild?.textContent === words) return;
  caption.replaceChildren(element(picked ? "b" : "span", { textContent: words }));
  if (picked) caption.append(...linksToLines(figure), clearButton());
}

function linksToLines(figure) {
  const cited = [...figure.querySelectorAll(".series a.cite")];
  const outputs = new Set(cited.map(link => link.textContent.match(/cmd_\d+/)[0]));
  return [...outputs].map(output =>
    element("a", { href: `#output=${output}&within=1`, textContent: `Its lines in ${output}` }),
  );
}

function narrow(timeline, picked, isBrief) {
  const steps = [...timeline.children];
  for (const step of steps) {
    const at = Math.floor(step.dataset.at);
    const isOutside = picked && (at < picked.since || at > picked.until);
    step.hidden = Boolean(isOutside || (isBrief && step.matches(".routine")));
  }
  const filter = controls("step-filter", timeline);
  const [box, count, clear] = ["input", "span", "button"].map(name => filter.querySelector(name));
  const shown = steps.filter(step => !step.hidden).length;
  box.checked = box.defaultChecked = isBrief;
  count.textContent = shown < steps.length ? `${shown} of ${steps.length} shown` : "";
  clear.hidden = !picked;
}

/** Returns the copy of a template that stands before `following`, and first makes it. */
function controls(name, following) {
  if (!following.previousElementSibling?.matches(`.${name}`)) {
    following.before(document.getElementById(name).content.firstElementChild.cloneNode(true));
  }
  return following.previousElementSibling;
}

const element = (name, properties) => Object.assign(document.createElement(name), properties);
const svgElement = name => document.createElementNS("http://www.w3.org/2000/svg", name);
const clearButton = () => element("button", { className: "clear", textContent: "Clear" });

/** Makes a window the state. An open viewer that follows it starts at its first line. */
const pick = (picked, options) => go({ ...picked, ...(state().within && { at: "" }) }, options);

live.addEventListener("pointerdown", down => {
  const plot = down.target.closest(".plot");
  if (!plot || down.button) return;
  const figure = plot.closest("figure");
  const axis = axisOf(figure);
  const { left, width } = plot.getBoundingClientRect();
  const dragged = event => {
    if (Math.abs(event.clientX - down.clientX) < MIN_DRAG_PX) return null;
    const times = [down, event].map(({ clientX }) => axis.timeAt((100 * (clientX - left)) / width));
    return { since: Math.min(...times), until: Math.max(...times) };
  };
  const drag = new AbortController();
  const on = (type, listener) => addEventListener(type, listener, { signal: drag.signal });
  const end = picked => {
    drag.abort();
    picked ? pick(picked) : showWindow(live, state());
  };
  // The timeline narrows only at the end, so that nothing moves under the pointer.
  on("pointermove", event => dragged(event) && showOnCharts(figure, dragged(event)));
  on("pointerup", event => end(dragged(event)));
  on("pointercancel", () => end(null));
});

/** Returns the window with one end where its slider is. That pushes the other end ahead of it. */
function slidTo(slider) {
  const axis = axisOf(slider.closest("figure"));
  const { since, until } = windowOf(state()) ?? axis.whole;
  const time = axis.timeAt((100 * slider.valueAsNumber) / axis.steps);
  return slider.name === "since"
    ? { since: time, until: Math.max(time, until) }
    : { since: Math.min(time, since), until: time };
}

live.addEventListener("input", ({ target }) => {
  if (target.type === "range") showOnCharts(target.closest("figure"), slidTo(target));
});

live.addEventListener("change", ({ target }) => {
  if (target.type === "range") pick(slidTo(target), { replaces: Boolean(windowOf(state())) });
});

live.addEventListener("click", ({ target }) => {
  if (!target.matches(".clear")) return;
  target.closest(".picker, .step-filter").querySelector("input").focus();
  go(NO_WINDOW);
});
