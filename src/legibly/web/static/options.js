// The checkboxes. They apply to the open file, or without one to all unfinished files, and to files added later.

import { $, writeText } from "./dom.js";
import { load, save } from "./storage.js";
import { uploads } from "./uploads.js";

const NAMES = { clean: "white paper", guess: "guesses" };
const NONE = { clean: false, guess: false };
let defaults = { ...NONE, ...load("options") };
let target = null;

export const defaultOptions = () => ({ ...defaults });

// Put the checkboxes beside the result of `upload`, or with null above the list.
export function showOptions(upload) {
  target = upload;
  const place = $(upload ? "options-beside-result" : "options-above-list");
  if (!place.contains($("options"))) place.append($("options"));
  for (const key in NAMES) $(key).checked = (upload?.options ?? defaults)[key];
  // The checkboxes now speak of one file, so what new files get must be seen elsewhere.
  const chosen = Object.keys(NAMES).filter((key) => defaults[key]);
  $("defaults").hidden = !upload || !chosen.length;
  writeText($("defaults-text"), `New files get ${chosen.map((key) => NAMES[key]).join(" and ")}.`);
}

function setDefaults(changes) {
  save("options", (defaults = { ...defaults, ...changes }));
}

for (const key in NAMES) {
  $(key).onchange = () => {
    const changes = { [key]: $(key).checked };
    setDefaults(changes);
    for (const upload of target ? [target] : uploads.filter(({ unfinished }) => unfinished)) upload.redo(changes);
  };
}
$("reset-defaults").onclick = () => {
  setDefaults(NONE);
  showOptions(target);
  $("choose").focus();
};
showOptions(null);
