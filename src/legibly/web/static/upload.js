// One file's way to the server and back. `state` is the server's, or: held, sending, cancelled, expired.

import { about, json, request } from "./api.js";

export class Upload {
  state = "held";
  job = null; // what the server last said
  error = "";
  #stop = new AbortController();
  #expiry;

  // `file` is null for a job from before the page was reloaded.
  constructor(name, file, options, onChange) {
    Object.assign(this, { name, file, options, onChange });
  }

  get busy() {
    return ["sending", "waiting", "running"].includes(this.state);
  }

  get unfinished() {
    return this.busy || this.state === "held";
  }

  get path() {
    return `jobs/${this.job.id}`;
  }

  // Send the file, unless `job` is its job already, and follow it to the end.
  async start(job) {
    const { signal } = (this.#stop = new AbortController());
    this.#set({ state: job ? "waiting" : "sending", job });
    try {
      if (!job) this.#set({ job: await this.#send(signal), state: "waiting" });
      do {
        // The server does the waiting, because browsers slow down the timers of a hidden tab.
        job = await json(`${this.path}?wait=0.5`, { signal });
        this.#set({ job, state: job.state, error: job.error ?? "" });
      } while (this.busy);
      if (this.state === "done") {
        const delay = Math.min(job.expires_in * 1000, 2 ** 31 - 1); // a longer one would end at once
        this.#expiry = setTimeout(() => this.#set({ state: "expired" }), delay);
      }
    } catch (error) {
      if (!signal.aborted) this.#set({ state: error.response?.status === 404 ? "expired" : "failed", error: error.message });
    }
  }

  cancel() {
    this.#forget();
    this.#set({ state: "cancelled" });
  }

  retry(options) {
    this.#forget();
    this.#set({ state: "held", options: { ...this.options, ...options } });
  }

  async #send(signal) {
    if (this.file.size > about.upload_megabytes * 1e6) {
      throw new Error(`It is larger than the limit of ${about.upload_megabytes} MB.`);
    }
    await this.file.slice(0, 1).arrayBuffer().catch(() => {
      throw new Error("It cannot be read. If it is a folder, add the files in it.");
    });
    const { password = "", ...switches } = this.options;
    const path = `jobs?${new URLSearchParams({ name: this.name, ...switches })}`;
    const headers = { "Legibly-Password": encodeURIComponent(password) };
    for (;;) {
      try {
        return await json(path, { method: "POST", body: this.file, headers, signal });
      } catch (error) {
        const seconds = error.response?.headers.get("Retry-After");
        if (!seconds) throw error;
        await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
      }
    }
  }

  #forget() {
    this.#stop.abort();
    clearTimeout(this.#expiry);
    if (this.job) request(this.path, { method: "DELETE" }).catch(() => {}); // it expires in any case
    this.job = null;
  }

  #set(changes) {
    const before = this.state;
    Object.assign(this, changes);
    this.onChange(this, this.state !== before);
  }
}
