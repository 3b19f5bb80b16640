// Before and after, page by page.

import { request } from "./api.js";
import { Stage } from "./stage.js";
import { VERDICTS } from "./verdicts.js";

const $ = (id) => document.getElementById(id);
const SIDES = ["before", "after"];
const stage = new Stage($("stage"));
let loading = new AbortController();

export let shown = null;

// Show a finished upload, or with null nothing.
export function show(upload) {
  shown = upload;
  loading.abort();
  $("viewer").hidden = !upload;
  $("placeholder").hidden = Boolean(upload);
  if (!upload) return;
  const { pages } = upload.job;
  $("title").textContent = upload.name;
  $("download").href = `${upload.path}/result`;
  $("pager").hidden = pages.length === 1;
  $("pages").replaceChildren(
    ...pages.map(({ page, verdict }) => new Option(`${page} of ${pages.length} · ${VERDICTS[verdict].label}`)),
  );
  stage.fit();
  showPage();
}

async function showPage() {
  loading.abort();
  const { signal } = (loading = new AbortController());
  const { page, verdict, reason, unreliable } = shown.job.pages[$("pages").selectedIndex];
  $("previous").setAttribute("aria-disabled", page === 1);
  $("next").setAttribute("aria-disabled", page === shown.job.pages.length);
  $("verdict").textContent = VERDICTS[verdict].label;
  $("verdict").dataset.tone = verdict;
  $("meaning").textContent = `${VERDICTS[verdict].meaning} ${reason && reason.replace(/\.?$/, ".")}`;
  $("notice").textContent = "Loading…";
  try {
    const responses = await Promise.all(SIDES.map((side) => request(`${shown.path}/${side}/${page}`, { signal })));
    const blobs = await Promise.all(responses.map((response) => response.blob()));
    signal.throwIfAborted();
    await Promise.all(SIDES.map((side, index) => load($(side), blobs[index])));
    signal.throwIfAborted();
    const size = responses[0].headers.get("Legibly-Page-Size").split(" ");
    $("boxes").replaceChildren(...unreliable.map((box) => outline(box, size)));
    stage.show($("before").naturalWidth, $("before").naturalHeight);
    $("notice").textContent = "";
  } catch (error) {
    if (!signal.aborted) $("notice").textContent = error.message;
  }
}

function load(image, blob) {
  URL.revokeObjectURL(image.src);
  // Not decode(), which refuses large pictures that the browser draws all the same.
  return new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error("The browser cannot show this page."));
    image.src = URL.createObjectURL(blob);
  });
}

function outline([left, top, right, bottom], [width, height]) {
  const element = document.createElement("div");
  const insets = [top / height, 1 - right / width, 1 - bottom / height, left / width];
  element.style.inset = insets.map((share) => `${100 * share}%`).join(" ");
  return element;
}

function turn(by) {
  const index = $("pages").selectedIndex + by;
  if (index < 0 || index >= $("pages").length) return;
  $("pages").selectedIndex = index;
  showPage();
}

$("pages").onchange = showPage;
$("previous").onclick = () => turn(-1);
$("next").onclick = () => turn(1);
$("zoom-in").onclick = stage.zoomIn;
$("zoom-out").onclick = stage.zoomOut;
$("fit").onclick = () => stage.fit();
$("split").oninput = () => $("stage").style.setProperty("--split", `${$("split").value}%`);
$("stage").addEventListener("keydown", (event) => {
  const by = { PageUp: -1, PageDown: 1 }[event.key];
  if (!by || event.ctrlKey) return;
  event.preventDefault();
  turn(by);
});
