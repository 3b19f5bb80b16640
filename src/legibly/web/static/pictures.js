// Loading the previews of one page, before and after.

import { patiently, request } from "./api.js";
import { $ } from "./dom.js";

const SIDES = ["before", "after"];

// Gives the page's `size` in the units of its boxes, and whether it is `unchanged`.
export async function loadPictures(job, page, signal) {
  async function download(side) {
    const response = await request(`jobs/${job.id}/${side}/${page}`, { signal });
    return { bytes: new Uint8Array(await response.arrayBuffer()), size: response.headers.get("Legibly-Page-Size") };
  }
  const previews = await Promise.all(SIDES.map((side) => patiently(() => download(side), signal)));
  signal.throwIfAborted();
  await Promise.all(SIDES.map((side, index) => load($(side), previews[index].bytes)));
  signal.throwIfAborted();
  const [before, after] = previews.map(({ bytes }) => bytes);
  const unchanged = before.length === after.length && before.every((byte, index) => byte === after[index]);
  return { size: previews[0].size.split(" ").map(Number), unchanged };
}

function load(image, bytes) {
  URL.revokeObjectURL(image.src);
  // Not decode(), which refuses large pictures that the browser draws all the same.
  return new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error("The browser cannot show this page."));
    image.src = URL.createObjectURL(new Blob([bytes], { type: "image/jpeg" }));
  });
}
