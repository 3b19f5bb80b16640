// Removing files from the list, with a few seconds to undo it before the server deletes them.

import { toast } from "./toast.js";
import { putIn, takeOut } from "./uploads.js";

const removed = [];
let closeToast = () => {};

export function remove(uploads, onUndo) {
  removed.push(...uploads);
  takeOut(uploads);
  closeToast();
  closeToast = toast(`Removed ${removed.length === 1 ? removed[0].name : `${removed.length} files`}.`, {
    label: "Undo",
    action() {
      const [first] = removed;
      putIn(removed.splice(0));
      onUndo(first);
    },
    onEnd: deleteRemoved,
  });
}

function deleteRemoved() {
  closeToast();
  for (const upload of removed.splice(0)) upload.delete();
}

addEventListener("pagehide", deleteRemoved);
