// The line between before and after. Its handle is a slider, for the keyboard and screen readers.

import { $ } from "./dom.js";

const KEY_STEP = 5; // percent

export function placeDivider(percent = 50) {
  $("split").value = percent; // which keeps it within 0 to 100
  $("stage").style.setProperty("--split", `${$("split").value}%`);
}

export const nudgeDivider = (direction) => placeDivider($("split").valueAsNumber + direction * KEY_STEP);

export function placeDividerAt(clientX) {
  const { left, width } = $("stage").getBoundingClientRect();
  placeDivider((100 * (clientX - left)) / width);
}

$("split").oninput = () => placeDivider($("split").value);
$("divider").onpointerdown = (event) => {
  event.stopPropagation(); // or the picture would move too
  if (!event.button) $("divider").setPointerCapture(event.pointerId);
};
$("divider").onpointermove = (event) => {
  if ($("divider").hasPointerCapture(event.pointerId)) placeDividerAt(event.clientX);
};
