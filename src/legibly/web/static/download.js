// Downloads. A browser says little when one fails, so the server is asked first whether it has the results.

import { toast } from "./toast.js";
import { checkAll } from "./uploads.js";

export function saveFrom(address, name = "") {
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
}

// Make `link` download its address only if the results of `getUploads()` are all still there.
export function checkBeforeDownload(link, getUploads) {
  link.onclick = async (event) => {
    event.preventDefault();
    const [address, uploads] = [link.href, getUploads()];
    try {
      const statuses = await Promise.all(uploads.map((upload) => upload.check()));
      const gone = uploads.find((_, index) => !statuses[index]);
      if (!gone) return saveFrom(address);
      toast(`Cannot download ${gone.name}. ${gone.error}`);
      await checkAll(); // what took one has taken the others
    } catch (error) {
      toast(`Cannot download. ${error.message}`);
    }
  };
}
