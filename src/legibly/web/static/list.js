// The rows of the list, and the buttons above it.

import { $ } from "./dom.js";
import { remove } from "./removal.js";
import { Row } from "./row.js";
import { subscribe, uploads } from "./uploads.js";

const rows = new Map();
let lastAttended = null;

export const rowOf = (upload) => rows.get(upload);

export function markCurrent(upload) {
  for (const [each, row] of rows) row.current = each === upload;
}

export function showList({ onOpen, onRetry }) {
  subscribe((upload) => {
    const index = uploads.indexOf(upload);
    if (index < 0) {
      rows.get(upload)?.element.remove();
      return rows.delete(upload);
    }
    if (!rows.has(upload)) {
      rows.set(upload, new Row(upload, { onOpen, onRetry, onRemove }));
      const next = uploads.slice(index + 1).find((each) => rows.has(each));
      $("list").insertBefore(rows.get(upload).element, rows.get(next)?.element ?? null);
    }
    rows.get(upload).update();
  });
}

function onRemove(upload) {
  const index = uploads.indexOf(upload);
  remove([upload], focus);
  focus(uploads[Math.min(index, uploads.length - 1)]);
}

const focus = (upload) => (rows.get(upload) ?? $("choose")).focus();

$("clear").onclick = () => {
  remove([...uploads], focus);
  focus(null);
};
// Each click goes on to the next.
$("attention").onclick = () => {
  const troubled = uploads.filter(({ needsAttention }) => needsAttention);
  focus((lastAttended = troubled[(troubled.indexOf(lastAttended) + 1) % troubled.length]));
};
