// Saying and marking what became of the open page.

import { $, boxElement, writeText } from "./dom.js";
import { isHopeless, LABELS, meaning, verdictOf } from "./verdicts.js";

// `pictures` is null while they load.
export function showFinding(job, page, pictures) {
  const { options } = job;
  const verdict = verdictOf(page, options);
  const { size, unchanged = false } = pictures ?? {};
  writeText($("verdict"), LABELS[verdict]);
  $("verdict").dataset.tone = verdict;
  const scope = options.regions?.length && verdict !== "skipped" ? " Only the part that you chose was examined." : "";
  writeText($("meaning"), pictures ? meaning(page, options, unchanged) + scope : "");
  $("show-guess").hidden = verdict !== "unreliable";
  $("whole-file").hidden = !options.regions?.length;
  $("warnings").textContent = job.warnings.join(" ");

  $("stage").classList.toggle("unchanged", unchanged || isHopeless(page, options));
  $("stage").classList.toggle("guessed", verdict === "guess");
  const regions = Number(options.pages ?? page.page) === page.page ? (options.regions ?? []) : [];
  $("boxes").replaceChildren(...(size ? page.unreliable.map((box) => boxElement(box, size)) : []));
  $("regions").replaceChildren(...(size ? regions.map((box) => boxElement(box, size)) : []));
}
