// Joining the list to the viewer: which file is open, and where the focus goes.

import { about } from "./api.js";
import { $ } from "./dom.js";
import { inMinutes } from "./expiry.js";
import { onFiles } from "./intake.js";
import { markCurrent, rowOf, showList } from "./list.js";
import { defaultOptions } from "./options.js";
import { describe } from "./status.js";
import { load, save } from "./storage.js";
import "./summary.js";
import { toast } from "./toast.js";
import { add, restore, subscribe, uploads } from "./uploads.js";
import * as viewer from "./viewer.js";

let awaited = null; // the file that the user last asked for: the first of those added, or one tried again
let openBefore = load("open"); // the key of the file that was open before a reload, until it is back
let closeOffer = () => {};

function view(upload) {
  viewer.show(upload);
  markCurrent(upload);
  save("open", upload?.key ?? null);
  openBefore = null;
}

function open(upload) {
  closeOffer();
  if (!uploads.includes(upload) || !upload.result) return;
  if (upload !== viewer.shown) view(upload);
  viewer.focus();
}

// Whether the focus can be moved for the sake of `upload` without interrupting anything.
const focusIsFree = (upload) => [document.body, $("choose")].includes(document.activeElement) || rowOf(upload).hasFocus;

function onFinished(upload) {
  $("announcement").textContent = `${upload.name}: ${describe(upload)}`;
  if (upload.result && upload.error) toast(`The earlier result of ${upload.name} stays. ${upload.error}`);
  if (upload !== awaited) return;
  awaited = null;
  if (upload.needs === "password" && focusIsFree(upload)) rowOf(upload).focus();
  if (!upload.result) return;
  if (viewer.shown && viewer.shown !== upload) {
    // Someone may be reading, so the view stays.
    closeOffer();
    closeOffer = toast(`${upload.name} is ready.`, { label: "Show", action: () => open(upload) });
  } else if (focusIsFree(upload)) open(upload);
}

function onChange(upload, before) {
  if (uploads.includes(upload) && upload.state !== before && !upload.unfinished) onFinished(upload);
  if (uploads.includes(viewer.shown) && viewer.shown.result) return upload === viewer.shown && viewer.update();
  const reopened = uploads.find(({ key }) => key === openBefore);
  if (reopened?.busy && !reopened.result) return;
  const next = [reopened, ...uploads].find((each) => each?.result) ?? null;
  if (next !== viewer.shown) view(next);
}

showList({ onOpen: open, onRetry: (upload) => (awaited = upload) });
subscribe(onChange);
onFiles((files) => {
  [awaited] = files.map((file) => add(file, defaultOptions()));
  if (!viewer.shown) rowOf(awaited).element.scrollIntoView({ block: "nearest" });
});
// Jobs outlive a reload, but files that are not sent yet do not.
addEventListener("beforeunload", (event) => {
  if (uploads.some(({ unfinished, job, pending }) => unfinished && !job && !pending)) event.preventDefault();
});

history.replaceState(null, "", location.pathname); // the token is in a cookie by now
restore();
$("limits").textContent =
  `Up to ${about.upload_megabytes} MB each. Files stay on the computer that runs Legibly, ` +
  `which deletes its copies and the results ${inMinutes(about.keep_minutes)} after the last is finished.`;
