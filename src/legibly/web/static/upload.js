// One file's way to the server and back.

import { isGone, json } from "./api.js";
import { deleteJob, followJob, lacksUpload, redoJob, sendFile } from "./jobs.js";

export class Upload {
  // The server's states, or: held (not sent yet), sending, cancelled, gone (from the server), unsent (before a reload).
  state = "held";
  job = null; // the last finished job, with its `options`. A result stays until a better one is there
  pending = null; // the unfinished job
  error = "";
  #password = ""; // in memory only
  #stop = new AbortController();

  // `file` is null after a reload. `onChange(upload, before)` also gets the state before the change.
  constructor(key, name, file, options, onChange) {
    Object.assign(this, { key, name, file, options, onChange });
  }

  get busy() {
    return ["sending", "waiting", "running"].includes(this.state);
  }

  get unfinished() {
    return this.busy || this.state === "held";
  }

  get needsAttention() {
    return ["failed", "gone", "unsent"].includes(this.state);
  }

  // The job whose result can be shown, even while the file is being redone.
  get result() {
    return this.job?.state === "done" ? this.job : null;
  }

  get needs() {
    return this.state === "failed" ? this.job?.needs : null;
  }

  start() {
    this.#run("sending", async (signal) => {
      const created = await this.#createJob(signal);
      deleteJob(signal.aborted ? created : this.pending);
      signal.throwIfAborted();
      this.#set({ pending: created, state: "waiting" });
      await this.#follow(signal);
    });
  }

  // Take up the jobs of an earlier visit or another tab.
  resume({ options, job, pending }) {
    Object.assign(this, { options, pending, job: job?.id === this.job?.id ? this.job : job });
    this.#run("waiting", async (signal) => {
      if (job) this.job = { ...(await followJob(job, () => {}, signal)), options: job.options };
      if (pending) await this.#follow(signal);
      else this.#set({ state: this.job?.state ?? "unsent", error: this.job?.error ?? "" });
    });
  }

  // Do the file again with these changes to its options.
  redo(changes, password = this.#password) {
    this.#stop.abort();
    this.#password = password;
    this.options = { ...this.options, ...changes };
    if (this.job || this.pending) this.start();
    else this.#set({ state: "held", error: "" });
  }

  cancel() {
    this.#stop.abort();
    deleteJob(this.pending);
    this.#fallBack("cancelled", "");
  }

  // Stop following, and leave the jobs to the tab that removed the file.
  abandon() {
    this.#stop.abort();
  }

  delete() {
    this.#stop.abort();
    [this.job, this.pending].forEach(deleteJob);
  }

  // The finished job's status as it is now, or null if the server no longer has it.
  async check() {
    const { job } = this;
    try {
      return job && (await json(`jobs/${job.id}`));
    } catch (error) {
      if (!isGone(error)) throw error;
      if (this.job === job && !this.busy) this.#lose(error);
      return null;
    }
  }

  async #run(state, work) {
    this.#stop.abort();
    const { signal } = (this.#stop = new AbortController());
    this.#set({ state, error: "" });
    try {
      await work(signal);
    } catch (error) {
      // If only a redo is gone, cancelled from another tab, the earlier result is still good.
      const lost = isGone(error) && !(this.result && (await this.check().catch(() => true)));
      if (signal.aborted) return;
      if (lost) return this.#lose(error);
      deleteJob(this.pending);
      this.#fallBack("failed", error.message);
    }
  }

  async #createJob(signal) {
    const earlier = this.job ?? this.pending;
    try {
      if (earlier) return await redoJob(earlier, this.options, this.#password, signal);
    } catch (error) {
      if (!(this.file && lacksUpload(error))) throw error;
      this.job = null;
    }
    return sendFile(this.file, this.options, this.#password, signal);
  }

  async #follow(signal) {
    const job = await followJob(this.pending, (pending) => this.#set({ pending, state: pending.state }), signal);
    if (job.state === "failed" && this.result) throw new Error(job.error);
    const replaced = this.job;
    this.#set({ job: { ...job, options: this.options }, pending: null, state: job.state, error: job.error ?? "" });
    deleteJob(replaced);
  }

  // Back to the earlier result, if there is one.
  #fallBack(state, error) {
    this.#set({ pending: null, error, ...(this.result ? { state: "done", options: this.job.options } : { state }) });
  }

  #lose({ response, message }) {
    const error = response.status === 404 ? "Deleted: it expired, or Legibly was restarted." : message;
    this.#set({ state: "gone", job: null, pending: null, error });
  }

  #set(changes) {
    const before = this.state;
    Object.assign(this, changes);
    this.onChange(this, before);
  }
}
