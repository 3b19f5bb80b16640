// Finding the page's elements, and writing into them. Users' text only ever becomes text, never markup.

export const $ = (id) => document.getElementById(id);

const TAIL = 12; // characters: a number and an ending

// A name that is too long is cut in the middle, since files of one batch differ at the end.
export function writeName(element, name) {
  const characters = [...name];
  const parts = [characters.slice(0, -TAIL), characters.slice(-TAIL)];
  element.title = name;
  element.replaceChildren(
    ...parts.map((part) => Object.assign(document.createElement("span"), { textContent: part.join("") })),
  );
}

// Screen readers repeat a live region whenever it is written to, even with the same words.
export function writeText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// An element that covers a box of the page, whatever the zoom. `size` is the page's, in the same units.
export function boxElement([left, top, right, bottom], [width, height]) {
  const element = document.createElement("div");
  const insets = [top / height, 1 - right / width, 1 - bottom / height, left / width];
  element.style.inset = insets.map((share) => `${100 * share}%`).join(" ");
  return element;
}
