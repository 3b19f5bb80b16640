// "Copy text" and "Copy image", for the open page.

import { $ } from "./dom.js";
import { pageText, UNREADABLE } from "./text.js";
import { toast } from "./toast.js";

// The clipboard takes a promise, and must get it during the click: the text may be seconds away.
const write = (type, blob) => navigator.clipboard.write([new ClipboardItem({ [type]: blob })]);

// Plain HTTP to another machine has no `navigator.clipboard`.
function copyByCommand(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

$("copy-text").onclick = async () => {
  if (!pageText) return toast("The page is not shown yet.");
  if (!$("reading").hidden) toast("The text will be copied as soon as it is read.");
  // Without text, what the clipboard holds stays.
  const wanted = pageText.then((text) => text || Promise.reject(new Error("No text was found on this page.")));
  const blob = wanted.then((text) => new Blob([text], { type: "text/plain" }));
  blob.catch(() => {});
  const written =
    navigator.clipboard &&
    write("text/plain", blob).then(
      () => true,
      () => false,
    );
  try {
    const text = await wanted;
    if (!((await written) || copyByCommand(text))) toast("The text is ready. Click “Copy text” again.");
    else
      toast(
        text.includes(UNREADABLE)
          ? `Copied the text, with ${UNREADABLE} for what cannot be trusted.`
          : "Copied the text.",
      );
  } catch (error) {
    toast(error.name === "AbortError" ? "Nothing was copied: the page changed before it was read." : error.message);
  }
};

$("copy-image").onclick = async () => {
  if (!pageText) return toast("The page is not shown yet.");
  const guessed = $("stage").classList.contains("guessed");
  const canvas = Object.assign(document.createElement("canvas"), {
    width: $("after").naturalWidth,
    height: $("after").naturalHeight,
  });
  try {
    canvas.getContext("2d").drawImage($("after"), 0, 0);
    await write("image/png", new Promise((resolve) => canvas.toBlob(resolve)));
    toast(guessed ? "Copied the image. It holds a guess, which is not marked there." : "Copied the image.");
  } catch {
    toast("The browser does not allow that here. Right-click or long-press the “After” side to copy it.");
  }
};
