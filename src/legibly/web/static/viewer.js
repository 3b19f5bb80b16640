// The open file, page by page.

import { isGone } from "./api.js";
import "./copy.js";
import { nudgeDivider, placeDivider, placeDividerAt } from "./divider.js";
import { $, writeName, writeText } from "./dom.js";
import { checkBeforeDownload } from "./download.js";
import { showFinding } from "./finding.js";
import { showOptions } from "./options.js";
import { loadPictures } from "./pictures.js";
import { onRegion, setChoosing } from "./region.js";
import { offerSearchable } from "./searchable.js";
import { Stage } from "./stage.js";
import { describe } from "./status.js";
import { clearText, showText } from "./text.js";
import { LABELS, verdictOf } from "./verdicts.js";

const stage = new Stage($("stage"));
let loading = new AbortController();
let job = null; // whose result is on the screen
let pageSize = null; // in the units of its boxes

export let shown = null;

const currentPage = () => job.pages[$("pages").selectedIndex];

// Show an upload that has a result, or with null nothing.
export function show(upload) {
  [shown, job] = [upload, null];
  loading.abort();
  $("viewer").hidden = !upload;
  $("placeholder").hidden = Boolean(upload);
  if (!upload) return showOptions(null);
  writeName($("title"), upload.name);
  $("pages").replaceChildren();
  offerSearchable(upload);
  setChoosing(false);
  placeDivider();
  stage.fit();
  update();
}

// Follow a change of the open upload. A new result keeps the page, the zoom and the divider.
export function update() {
  showOptions(shown);
  writeText($("redoing"), shown.unfinished ? describe(shown) : "");
  if (shown.result.id === job?.id) return;
  job = shown.result;
  const index = Math.max($("pages").selectedIndex, 0);
  const label = (page) => `${page.page} of ${job.pages.length} · ${LABELS[verdictOf(page, job.options)]}`;
  $("download").href = `jobs/${job.id}/result`;
  $("pager").hidden = job.pages.length === 1;
  $("pages").replaceChildren(...job.pages.map((page) => new Option(label(page))));
  $("pages").selectedIndex = index;
  showPage();
}

export function focus() {
  $("stage").focus({ preventScroll: true });
  $("viewer").scrollIntoView({ block: "nearest" });
}

async function showPage() {
  loading.abort();
  const { signal } = (loading = new AbortController());
  const page = currentPage();
  $("previous").setAttribute("aria-disabled", page.page === 1);
  $("next").setAttribute("aria-disabled", page.page === job.pages.length);
  $("notice").textContent = "Loading…";
  pageSize = null;
  clearText();
  showFinding(job, page, null);
  try {
    const pictures = await loadPictures(job, page.page, signal);
    pageSize = pictures.size;
    showFinding(job, page, pictures);
    stage.show($("before").naturalWidth, $("before").naturalHeight);
    $("notice").textContent = "";
    showText(job, page.page, pageSize, signal);
  } catch (error) {
    if (signal.aborted) return;
    $("notice").textContent = error.message;
    if (isGone(error)) shown.check().catch(() => {});
  }
}

function turn(by) {
  const index = $("pages").selectedIndex + by;
  if (index < 0 || index >= $("pages").length) return;
  $("pages").selectedIndex = index;
  showPage();
}

function redo(changes) {
  shown.redo(changes);
  $("stage").focus({ preventScroll: true }); // the button that had it is about to go
}

onRegion((shares, clientX) => {
  if (!pageSize) return;
  const box = shares.map((share, edge) => (edge < 2 ? Math.floor : Math.ceil)(share * pageSize[edge % 2]));
  const pages = String(currentPage().page);
  redo({ pages, regions: [...(shown.options.pages === pages ? shown.options.regions : []), box] });
  placeDividerAt(clientX); // or "before" might hide all of it
});
checkBeforeDownload($("download"), () => [shown]);
$("show-guess").onclick = () => redo({ guess: true });
$("whole-file").onclick = () => redo({ pages: null, regions: [] });
$("pages").onchange = showPage;
$("previous").onclick = () => turn(-1);
$("next").onclick = () => turn(1);
$("zoom-in").onclick = stage.zoomIn;
$("zoom-out").onclick = stage.zoomOut;
$("fit").onclick = () => stage.fit();
$("stage").addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const pages = { PageUp: -1, PageDown: 1 }[event.key];
  const sideways = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (pages) turn(pages);
  else if (sideways && !stage.zoomed && event.target === $("stage")) nudgeDivider(sideways);
  else return;
  event.preventDefault();
});
