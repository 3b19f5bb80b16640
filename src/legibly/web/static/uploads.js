// This browser's files, in order: when each is sent, and what is remembered of it.

import { keys, load, onChangeInOtherTab, randomKey, save } from "./storage.js";
import { Upload } from "./upload.js";

const AT_ONCE = 2; // one in the network and one ready; the rest leave the server's queue to others
const PREFIX = "file."; // a key for each file, so that two tabs do not overwrite each other's lists
const listeners = [];
const saved = new WeakMap();
let lastAdded = 0;

export const uploads = [];

// `listener(upload, before)` hears of every change, with the upload's state before it.
export const subscribe = (listener) => listeners.push(listener);

export function add(file, options) {
  // A file that was not sent before a reload takes its row back, with the options that it had.
  const unsent = uploads.find(({ state, name }) => state === "unsent" && name === file.name);
  if (unsent) {
    unsent.file = file;
    unsent.redo({});
    return unsent;
  }
  lastAdded = Math.max(Date.now(), lastAdded + 1); // the keys sort in the order of adding
  const upload = new Upload(`${PREFIX}${lastAdded}.${randomKey()}`, file.name, file, options, onChange);
  putIn([upload]);
  return upload;
}

export function putIn(added) {
  uploads.push(...added);
  uploads.sort((a, b) => (a.key < b.key ? -1 : 1));
  for (const upload of added) onChange(upload, upload.state);
}

// Their jobs stay on the server.
export function takeOut(removed) {
  for (const upload of removed) uploads.splice(uploads.indexOf(upload), 1);
  for (const upload of removed) onChange(upload, upload.state);
}

// Find out which results the server still has.
export const checkAll = () => Promise.all(uploads.map((upload) => upload.check()));

export function restore() {
  keys()
    .filter((key) => key.startsWith(PREFIX))
    .sort()
    .forEach(takeUp);
  onChangeInOtherTab((key) => key.startsWith(PREFIX) && takeUp(key));
}

function takeUp(key) {
  const record = load(key);
  let upload = uploads.find((each) => each.key === key);
  if (!record) return upload && followRemoval(upload);
  if (!upload) uploads.push((upload = new Upload(key, record.name, null, record.options, onChange)));
  saved.set(upload, JSON.stringify(record));
  upload.resume(record);
}

// Another tab forgot the file. If that is because the server lost it, the row stays here to say so.
async function followRemoval(upload) {
  await upload.check().catch(() => {});
  if (upload.state === "gone" || load(upload.key) || !uploads.includes(upload)) return;
  upload.abandon();
  takeOut([upload]);
}

function onChange(upload, before) {
  remember(upload);
  for (const listener of listeners) listener(upload, before);
  // One upload at a time, or a small file would overtake a large one.
  const busy = uploads.filter((each) => each.busy);
  if (busy.length < AT_ONCE && !busy.some(({ state }) => state === "sending"))
    uploads.find(({ state }) => state === "held")?.start();
}

// Names, options and ids, and never a password or a file's contents.
function remember(upload) {
  const { key, name, options, job, pending, state } = upload;
  const kept = uploads.includes(upload) && state !== "gone";
  const record = kept
    ? { name, options, job: job && { id: job.id, options: job.options }, pending: pending && { id: pending.id } }
    : null;
  if (saved.get(upload) === JSON.stringify(record)) return;
  saved.set(upload, JSON.stringify(record));
  save(key, record);
}
