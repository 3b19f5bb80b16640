// Taking files in: chosen, dropped or pasted.

import { about } from "./api.js";
import { $ } from "./dom.js";

export function onFiles(listener) {
  const take = (files) => files.length && listener([...files]);
  $("choose").onclick = () => $("picker").click();
  $("picker").accept = about.suffixes.join();
  $("picker").onchange = () => {
    take($("picker").files);
    $("picker").value = "";
  };
  document.addEventListener("paste", (event) => take(event.clipboardData.files));
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    document.body.classList.remove("dragging");
    take(event.dataTransfer.files);
  });
}
