// An upload's state in words.

import { summary } from "./verdicts.js";

export const progressOf = ({ state, pending }) => (state === "running" ? pending.progress : 0);

export function describe(upload) {
  const { state, job, pending, error } = upload;
  switch (state) {
    case "sending":
      return "Sending…";
    case "running":
      if (pending.page_count > 1)
        return `Page ${Math.min(pending.pages_done + 1, pending.page_count)} of ${pending.page_count}…`;
      return `Deblurring… ${Math.floor(100 * progressOf(upload))}%`;
    case "done":
      return summary(job.pages, job.options);
    case "failed":
    case "gone":
      return error;
    case "cancelled":
      return "Cancelled";
    case "unsent":
      return "Legibly does not have this file. Add it again.";
    default:
      return "Waiting…";
  }
}
