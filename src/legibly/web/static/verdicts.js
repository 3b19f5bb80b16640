// The verdicts in words.

export const VERDICTS = {
  restored: { label: "Restored", meaning: "Check names and numbers against the original." },
  sharp: { label: "Already sharp", meaning: "There was nothing to restore." },
  unreliable: { label: "Unreliable", meaning: "See the outlines:" },
  skipped: { label: "Skipped", meaning: "Left as it was:" },
  failed: { label: "Failed", meaning: "Left as it was:" },
};

// "Restored", or "3 pages: 2 restored, 1 unreliable".
export function summary(pages) {
  if (pages.length === 1) return VERDICTS[pages[0].verdict].label;
  const counts = Object.entries(VERDICTS)
    .map(([verdict, { label }]) => [pages.filter((page) => page.verdict === verdict).length, label.toLowerCase()])
    .filter(([count]) => count);
  if (counts.length === 1) return `${pages.length} pages ${counts[0][1]}`;
  return `${pages.length} pages: ${counts.map((pair) => pair.join(" ")).join(", ")}`;
}
