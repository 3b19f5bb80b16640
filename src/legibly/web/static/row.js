// An upload's row in the list. Names and messages only ever become text, never markup.

import { summary } from "./verdicts.js";

const REMEDIES = { password: "Unlock", void_signatures: "Deblur anyway" };

export function describe({ state, job, error }) {
  switch (state) {
    case "sending":
      return "Reading…";
    case "running":
      return job.page_count > 1 ? `Page ${Math.min(job.pages_done + 1, job.page_count)} of ${job.page_count}…` : "Deblurring…";
    case "done":
      return summary(job.pages);
    case "failed":
      return error;
    case "cancelled":
      return "Cancelled";
    case "expired":
      return "Expired, and deleted";
    default:
      return "Waiting…";
  }
}

export class Row {
  element = document.getElementById("row").content.firstElementChild.cloneNode(true);

  constructor(upload, { onOpen, onRemove }) {
    this.upload = upload;
    this.#part(".name").textContent = this.#part(".name").title = upload.name;
    this.#label(".save", "Download");
    this.#part(".open").onclick = () => upload.state === "done" && onOpen(upload);
    this.#part(".dismiss").onclick = () => (upload.unfinished ? upload.cancel() : onRemove(upload));
    this.#part("form").onsubmit = (event) => {
      event.preventDefault();
      const remedies = { password: { password: this.#part("input").value }, void_signatures: { void_signatures: true } };
      this.focus();
      upload.retry(remedies[upload.job?.needs]);
    };
    this.update();
  }

  update() {
    const { upload } = this;
    const { state, job } = upload;
    const done = state === "done";
    this.#part(".state").textContent = describe(upload);
    this.#part(".state").dataset.tone = done ? job.verdict : state;
    this.#part(".open").setAttribute("aria-disabled", !done);
    this.#part(".save").hidden = !done;
    if (done) this.#part(".save").href = `${upload.path}/result`;
    this.#label(".dismiss", upload.unfinished ? "Cancel" : "Remove");

    const progress = this.#part("progress");
    progress.hidden = state !== "running" && state !== "sending";
    if (job?.page_count) progress.value = job.pages_done / job.page_count;
    else progress.removeAttribute("value");

    const hopeless = job?.state === "failed" && !job.needs;
    this.#part("form").hidden = done || upload.unfinished || hopeless || !upload.file;
    this.#part("input").hidden = job?.needs !== "password";
    this.#part("form button").textContent = REMEDIES[job?.needs] ?? "Try again";
  }

  set current(value) {
    this.#part(".open").setAttribute("aria-current", value);
  }

  focus() {
    this.#part(".open").focus();
  }

  #label(selector, action) {
    this.#part(selector).title = action;
    this.#part(selector).setAttribute("aria-label", `${action} ${this.upload.name}`);
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }
}
