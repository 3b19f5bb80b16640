// Making, following and deleting the server's jobs.

import { about, isGone, json, patiently, request } from "./api.js";
import { load, randomKey, save } from "./storage.js";

// All of this browser's files are one batch, so none expires while another is unfinished.
const batch = load("batch") ?? randomKey();
save("batch", batch);

export const isFinished = (job) => job.state === "done" || job.state === "failed";

export async function sendFile(file, options, password, signal) {
  if (file.size > about.upload_megabytes * 1e6)
    throw new Error(`It is larger than the limit of ${about.upload_megabytes} MB.`);
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error("It cannot be read. If it is a folder, add the files in it.");
    });
  const path = `jobs?${query({ name: file.name, batch, ...options })}`;
  return patiently(() => json(path, { method: "POST", body: file, headers: headers(password), signal }), signal);
}

// The request itself is never aborted: its answer is the only way to learn the id, and so to cancel the job.
export function redoJob(job, options, password, signal) {
  return patiently(
    () => json(`jobs/${job.id}/redo?${query(options)}`, { method: "POST", headers: headers(password) }),
    signal,
  );
}

// The job's last status. `onStatus` gets those before it.
export async function followJob({ id }, onStatus, signal) {
  for (;;) {
    // The server does the waiting, because browsers slow down the timers of a hidden tab.
    const job = await patiently(() => json(`jobs/${id}?wait=0.5`, { signal }), signal);
    signal?.throwIfAborted();
    if (isFinished(job)) return job;
    onStatus(job);
  }
}

export function deleteJob(job) {
  // A failure is no harm, since the job expires in any case.
  if (job) patiently(() => request(`jobs/${job.id}`, { method: "DELETE", keepalive: true })).catch(() => {});
}

// Whether a redo failed only because the server no longer has the upload.
export const lacksUpload = (error) => isGone(error) || error.response?.status === 409;

function query({ regions = [], ...others }) {
  const given = Object.entries(others).filter(([, value]) => value);
  return new URLSearchParams([...given, ...regions.map((box) => ["region", box.join()])]);
}

const headers = (password) => ({ "Legibly-Password": encodeURIComponent(password) });
