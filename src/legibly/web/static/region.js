// Choosing a region to restore, by dragging a box or, with the keyboard, by zooming in on it.

import { $, boxElement } from "./dom.js";

const SMALLEST = 8; // CSS pixels a side; less is a slip of the hand
const layer = $("choosing");
let start = null;

export function setChoosing(on) {
  start = null;
  layer.hidden = !on;
  layer.replaceChildren();
  $("choose-region").setAttribute("aria-pressed", on);
  $("stage").classList.toggle("choosing", on);
}

// `listener(box, clientX)` gets the box in shares of the page's width and height, and its left edge on the screen.
export function onRegion(listener) {
  function finish(from, to) {
    const sheet = $("after").getBoundingClientRect();
    const [left, top, right, bottom] = between(from, to, sheet);
    if (Math.min(right - left, bottom - top) < SMALLEST) return setChoosing(true);
    setChoosing(false);
    listener([left / sheet.width, top / sheet.height, right / sheet.width, bottom / sheet.height], sheet.left + left);
  }

  layer.onpointerup = (event) => start && finish(start, pointOf(event));
  $("stage").addEventListener("keydown", ({ key }) => {
    if (layer.hidden) return;
    const { left, top, right, bottom } = $("stage").getBoundingClientRect();
    if (key === "Enter") finish([left, top], [right, bottom]);
    if (key === "Escape") setChoosing(false);
  });
}

const pointOf = (event) => [event.clientX, event.clientY];

// The box with these two corners on the screen, within `area` and measured from its top left.
function between(from, to, area) {
  const edges = (axis, origin, length) =>
    [from, to].map((point) => Math.min(Math.max(point[axis] - origin, 0), length)).sort((a, b) => a - b);
  const [[left, right], [top, bottom]] = [edges(0, area.left, area.width), edges(1, area.top, area.height)];
  return [left, top, right, bottom];
}

layer.onpointerdown = (event) => {
  event.stopPropagation(); // or the picture would move too
  if (event.button) return;
  layer.setPointerCapture(event.pointerId);
  start = pointOf(event);
};
layer.onpointermove = (event) => {
  const area = layer.getBoundingClientRect();
  if (start) layer.replaceChildren(boxElement(between(start, pointOf(event), area), [area.width, area.height]));
};
layer.onpointercancel = () => setChoosing(true);
$("choose-region").onclick = () => {
  setChoosing(layer.hidden);
  $("stage").focus({ preventScroll: true });
};
