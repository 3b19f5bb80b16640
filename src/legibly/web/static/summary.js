// How the whole list stands: above it, in the tab's title, and in "Download all".

import { $, writeText } from "./dom.js";
import { checkBeforeDownload } from "./download.js";
import { subscribe, uploads } from "./uploads.js";

const withResults = () => uploads.filter(({ result }) => result);

function update() {
  const done = withResults();
  const left = uploads.filter(({ unfinished }) => unfinished).length;
  const troubled = uploads.filter(({ needsAttention }) => needsAttention).length;
  document.title = `${left ? `(${left}) ` : $("expiry").hidden ? "" : "Download soon · "}Legibly`;
  document.body.classList.toggle("empty", !uploads.length);
  writeText($("count"), `${uploads.filter(({ state }) => state === "done").length} of ${uploads.length} done`);
  $("attention").hidden = !troubled;
  writeText($("attention"), `${troubled} ${troubled === 1 ? "needs" : "need"} attention`);
  $("download-all").hidden = done.length < 2;
  $("download-all").href = `archive?${new URLSearchParams(done.map(({ result }) => ["job", result.id]))}`;
  writeText(
    $("download-all").lastChild,
    done.length < uploads.length ? `Download the ${done.length} finished` : `Download all ${done.length}`,
  );
}

subscribe(update);
document.addEventListener("expirychange", update);
checkBeforeDownload($("download-all"), withResults);
