// The open page's text: read by the server after the picture is shown, and laid over it to be selected.

import { json, patiently } from "./api.js";
import { $ } from "./dom.js";

export const UNREADABLE = "[unreadable]";
const MEASURING_SIZE = 100; // pixels
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), {
  font: `${MEASURING_SIZE}px sans-serif`,
});

// A promise of the page's text, or null while no page is shown.
export let pageText = null;

export function clearText() {
  pageText = null;
  $("text").replaceChildren();
  $("reading").hidden = true;
}

// `size` is the page's, in the units of its boxes.
export function showText(job, page, size, signal) {
  $("reading").hidden = false;
  pageText = patiently(() => json(`jobs/${job.id}/text/${page}`, { signal }), signal).then(({ text, lines }) => {
    signal.throwIfAborted();
    $("text").replaceChildren(...lines.flatMap((line) => lineElements(line, size)));
    return text;
  });
  // A failure is told when the text is wanted.
  pageText.catch(() => {}).then(() => signal.aborted || ($("reading").hidden = true));
}

function lineElements({ words }, size) {
  return [...words.map((word, index) => wordElement(word, words[index + 1], size)), document.createElement("br")];
}

// Transparent, and stretched and turned to cover the word in the picture.
function wordElement({ text, corners: [topLeft, topRight, , bottomLeft] }, next, [width, height]) {
  const [along, down] = [topRight, bottomLeft].map(([x, y]) => [x - topLeft[0], y - topLeft[1]]);
  const fontSize = Math.hypot(...down);
  const naturalWidth = (ruler.measureText(text).width * fontSize) / MEASURING_SIZE;
  const element = document.createElement("span");
  element.textContent = next ? `${text} ` : text;
  element.classList.toggle("unreadable", text === UNREADABLE);
  Object.assign(element.style, {
    left: `${(100 * topLeft[0]) / width}%`,
    top: `${(100 * topLeft[1]) / height}%`,
    fontSize: `${(100 * fontSize) / height}cqh`,
    transform: `rotate(${Math.atan2(along[1], along[0])}rad) scaleX(${Math.hypot(...along) / naturalWidth || 1})`,
  });
  return element;
}

// With the mouse, a drag on a word selects. Switched off, it moves the picture as it does elsewhere.
$("text").onpointerdown = (event) => event.pointerType === "mouse" && event.stopPropagation();
$("select-text").onclick = () => {
  $("text").hidden = !$("text").hidden;
  $("select-text").setAttribute("aria-pressed", !$("text").hidden);
};
