// Warning before the server deletes the results, and noticing when it has.

import { about, reconnect, request } from "./api.js";
import { $, writeText } from "./dom.js";
import { toast } from "./toast.js";
import { checkAll, subscribe, uploads } from "./uploads.js";

const WARNING_SECONDS = Math.min(5 * 60, about.keep_minutes * 30);
const CHECK_SECONDS = 5;

export const inMinutes = (minutes) => (minutes <= 1 ? "a minute" : `${minutes} minutes`);

const finished = () => uploads.filter(({ job }) => job);

// The jobs are one batch, so one of them speaks for all.
async function check() {
  try {
    const status = await finished()[0]?.check();
    if (status === null) await checkAll();
    warn(status?.expires_in ?? Infinity);
  } catch {
    reconnect();
  }
}

function warn(seconds) {
  $("expiry").hidden = seconds > WARNING_SECONDS;
  if (!$("expiry").hidden)
    writeText($("expiry-text"), `The results will be deleted in ${inMinutes(Math.ceil(seconds / 60))}.`);
  document.dispatchEvent(new Event("expirychange"));
}

$("keep").onclick = async () => {
  try {
    await request(`jobs/${finished()[0].job.id}/keep`, { method: "POST" });
  } catch (error) {
    toast(error.message);
  }
  await check();
};
subscribe((upload) => {
  if (!$("expiry").hidden && (upload.busy || !finished().length)) warn(Infinity);
});
setInterval(check, CHECK_SECONDS * 1000);
document.addEventListener("visibilitychange", check);
