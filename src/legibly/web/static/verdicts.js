// The verdicts in words. "guess" is the page's own: an unreliable page on which the guess was drawn.

export const LABELS = {
  restored: "Restored",
  sharp: "Already sharp",
  unreliable: "Unreliable",
  guess: "Guessed",
  skipped: "Skipped",
  failed: "Failed",
};

export const verdictOf = (page, options) => (page.verdict === "unreliable" && options.guess ? "guess" : page.verdict);

// "Restored", or "3 pages: 2 restored, 1 unreliable".
export function summary(pages, options) {
  const verdicts = pages.map((page) => verdictOf(page, options));
  if (pages.length === 1) return LABELS[verdicts[0]];
  const counts = Object.entries(LABELS)
    .map(([verdict, label]) => [verdicts.filter((each) => each === verdict).length, label.toLowerCase()])
    .filter(([count]) => count);
  if (counts.length === 1) return `${pages.length} pages ${counts[0][1]}`;
  return `${pages.length} pages: ${counts.map((pair) => pair.join(" ")).join(", ")}`;
}

// Even where all of the text is beyond trust, slivers beside it may be redrawn. They are nothing to compare.
export const isHopeless = (page, { guess, clean }) => page.reason.startsWith("all of the text") && !guess && !clean;

// What the verdict means for this page. `unchanged` says that before and after are the same picture.
export function meaning(page, options, unchanged) {
  const reason = page.reason.replace(/\.$/, "");
  const doubt = reason ? `${reason[0].toUpperCase()}${reason.slice(1)}. ` : "";
  switch (verdictOf(page, options)) {
    case "restored":
      return "Check names and numbers against the original.";
    case "sharp":
      return "There was nothing to restore.";
    case "unreliable":
      if (unchanged) return `${doubt}The page was left unchanged.`;
      if (isHopeless(page, options)) return `${doubt}The page was left almost unchanged.`;
      return `${doubt}What is outlined was not restored.`;
    case "guess":
      return "What is tinted is a guess, and may show words that were never there.";
    default:
      return `Not restored: ${reason}.`;
  }
}
