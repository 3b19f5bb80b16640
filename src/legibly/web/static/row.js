// An upload's row in the list.

import { $, writeName, writeText } from "./dom.js";
import { checkBeforeDownload } from "./download.js";
import { defaultOptions } from "./options.js";
import { describe, progressOf } from "./status.js";

const REMEDIES = { password: "Unlock", void_signatures: "Deblur anyway" };

export class Row {
  element = $("row").content.firstElementChild.cloneNode(true);

  constructor(upload, { onOpen, onRemove, onRetry }) {
    this.upload = upload;
    writeName(this.#part(".name"), upload.name);
    this.#label(".save", "Download");
    checkBeforeDownload(this.#part(".save"), () => [upload]);
    this.#part(".open").onclick = () => upload.result && onOpen(upload);
    this.#part(".dismiss").onclick = (event) => {
      if (event.detail > 1) return; // a double click's second half lands on the row that has moved up
      if (upload.unfinished) upload.cancel();
      else onRemove(upload);
    };
    this.#part("form").onsubmit = (event) => {
      event.preventDefault();
      const { needs } = upload;
      const password = needs === "password" ? this.#part("input").value : undefined;
      this.#part("input").value = "";
      this.#part(".open").focus();
      onRetry(upload);
      upload.redo({ ...defaultOptions(), ...(needs === "void_signatures" && { void_signatures: true }) }, password);
    };
  }

  update() {
    const { upload } = this;
    const { state, job, result, needs } = upload;
    writeText(this.#part(".state"), describe(upload));
    this.#part(".state").dataset.tone = state === "done" ? result.verdict : upload.needsAttention ? "failed" : state;
    this.#part(".open").setAttribute("aria-disabled", !result);
    this.#part(".save").hidden = state !== "done";
    if (result) this.#part(".save").href = `jobs/${result.id}/result`;
    this.#label(".dismiss", upload.unfinished ? "Cancel" : "Remove");

    const progress = this.#part("progress");
    progress.hidden = state !== "running" && state !== "sending";
    if (progressOf(upload)) progress.value = progressOf(upload);
    else progress.removeAttribute("value");

    const retriable = job ? Boolean(job.needs) : Boolean(upload.file);
    this.#part("form").hidden = upload.unfinished || !retriable;
    this.#part("input").hidden = needs !== "password";
    writeText(this.#part("form button"), REMEDIES[needs] ?? "Try again");
  }

  set current(value) {
    this.#part(".open").setAttribute("aria-current", value);
  }

  get hasFocus() {
    return this.element.contains(document.activeElement);
  }

  // On the password field, if it is asked for.
  focus() {
    this.#part(this.upload.needs === "password" ? "input" : ".open").focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
  }

  #label(selector, action) {
    this.#part(selector).title = action;
    this.#part(selector).setAttribute("aria-label", `${action} ${this.upload.name}`);
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }
}
