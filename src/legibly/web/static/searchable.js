// "Searchable PDF": a second job from the same upload, which is downloaded and then deleted.

import { patiently, request } from "./api.js";
import { $, writeText } from "./dom.js";
import { saveFrom } from "./download.js";
import { deleteJob, followJob, redoJob } from "./jobs.js";
import { toast } from "./toast.js";

const SAVING_SECONDS = 60; // for which the browser may still read the PDF from memory
const underWay = new Map(); // for each upload: { stop, job }
let target = null;

export function offerSearchable(upload) {
  target = upload;
  update();
}

function update() {
  const work = underWay.get(target);
  writeText($("searchable"), work ? `Cancel PDF (${Math.floor(100 * (work.job?.progress ?? 0))}%)` : "Searchable PDF");
}

async function download(upload) {
  const work = { stop: new AbortController(), job: null };
  const { signal } = work.stop;
  const onStatus = (job) => {
    work.job = job;
    update();
  };
  underWay.set(upload, work);
  update();
  try {
    onStatus(await redoJob(upload.result, { ...upload.result.options, searchable: true }, "", signal));
    const job = await followJob(work.job, onStatus, signal);
    const blob = await patiently(async () => (await request(`jobs/${job.id}/result`, { signal })).blob(), signal);
    const address = URL.createObjectURL(blob);
    saveFrom(address, job.result);
    setTimeout(() => URL.revokeObjectURL(address), SAVING_SECONDS * 1000);
  } catch (error) {
    if (!signal.aborted) toast(`Cannot make a searchable PDF of ${upload.name}. ${error.message}`);
  } finally {
    deleteJob(work.job);
    underWay.delete(upload);
    update();
  }
}

$("searchable").onclick = (event) => {
  if (event.detail > 1) return; // or a double click would start and cancel it
  if (underWay.has(target)) underWay.get(target).stop.abort();
  else download(target);
};
addEventListener("pagehide", () => underWay.forEach(({ job }) => deleteJob(job)));
