// Taking files in, and keeping the list.

import { about } from "./api.js";
import { describe, Row } from "./row.js";
import { Upload } from "./upload.js";
import * as viewer from "./viewer.js";

const $ = (id) => document.getElementById(id);
const AT_ONCE = 2; // one in the network and one ready; the rest leave the server's queue to others
const rows = new Map();
let awaited = null; // the first of the files added last, which is shown as soon as it is done
const uploads = () => [...rows.keys()];

function add(name, file) {
  const options = { clean: $("clean").checked, guess: $("guess").checked };
  const upload = new Upload(name, file, options, onChange);
  rows.set(upload, new Row(upload, { onOpen, onRemove }));
  $("list").append(rows.get(upload).element);
  return upload;
}

function addFiles(files) {
  if (!files.length) return;
  [awaited] = [...files].map((file) => add(file.name, file));
  refresh();
  rows.get(awaited).element.scrollIntoView({ block: "nearest" });
}

function onChange(upload, newState) {
  rows.get(upload)?.update();
  if (!newState) return;
  if (!upload.unfinished) $("announcement").textContent = `${upload.name}: ${describe(upload)}`;
  if (upload.state === "done" && upload === awaited) view(upload);
  refresh();
}

function onOpen(upload) {
  awaited = null;
  view(upload);
  $("viewer").scrollIntoView({ block: "nearest" });
}

function onRemove(upload) {
  const index = uploads().indexOf(upload);
  rows.get(upload).element.remove();
  rows.delete(upload);
  upload.cancel();
  refresh();
  $("announcement").textContent = `${upload.name}: Removed`;
  (rows.get(uploads()[Math.min(index, rows.size - 1)]) ?? $("choose")).focus();
}

function view(upload) {
  viewer.show(upload);
  for (const [each, row] of rows) row.current = each === upload;
}

function refresh() {
  const done = uploads().filter((upload) => upload.state === "done");
  const left = uploads().filter((upload) => upload.unfinished).length;
  if (!done.includes(viewer.shown)) view(done[0] ?? null);
  document.title = left ? `(${left}) Legibly` : "Legibly";
  document.body.classList.toggle("empty", !rows.size);
  $("download-all").hidden = done.length < 2;
  $("download-all").href = `archive?${new URLSearchParams(done.map(({ job }) => ["job", job.id]))}`;
  $("download-all").lastChild.textContent = left ? `Download the ${done.length} finished` : `Download all ${done.length}`;
  const kept = uploads().filter((upload) => upload.job && (upload.busy || upload.state === "done"));
  sessionStorage.jobs = JSON.stringify(kept.map(({ name, job }) => ({ name, id: job.id })));
  // Starting changes a state, which brings us here again for the next one.
  if (uploads().filter((upload) => upload.busy).length < AT_ONCE) uploads().find(({ state }) => state === "held")?.start();
}

$("choose").onclick = () => $("picker").click();
$("picker").accept = about.suffixes.join();
$("picker").onchange = () => {
  addFiles($("picker").files);
  $("picker").value = "";
};
document.addEventListener("paste", (event) => addFiles(event.clipboardData.files));
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  addFiles(event.dataTransfer.files);
});
// Jobs outlive a reload, but files that are not sent yet do not.
addEventListener("beforeunload", (event) => {
  if (uploads().some((upload) => upload.unfinished && !upload.job)) event.preventDefault();
});

const minutes = about.keep_minutes === 1 ? "a minute" : `${about.keep_minutes} minutes`;
$("limits").textContent =
  `Up to ${about.upload_megabytes} MB each. Files stay on the computer that runs Legibly, ` +
  `which deletes its copies and the results after ${minutes}.`;
history.replaceState(null, "", location.pathname); // the token is in a cookie by now
for (const job of JSON.parse(sessionStorage.jobs ?? "[]")) add(job.name, null).start(job);
