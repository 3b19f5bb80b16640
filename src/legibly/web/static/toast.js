// A passing message, with at most one thing to do about it.

import { $ } from "./dom.js";

const SECONDS = 8;

// Returns a function that takes the message away. `onEnd` is called if its time runs out first.
export function toast(text, { label, action, onEnd } = {}) {
  const element = $("toast").content.firstElementChild.cloneNode(true);
  const [message, button] = element.children;
  const timer = setTimeout(() => {
    close();
    onEnd?.();
  }, SECONDS * 1000);
  function close() {
    clearTimeout(timer);
    element.remove();
  }
  message.textContent = text;
  button.textContent = label;
  button.hidden = !action;
  button.onclick = (event) => {
    if (event.detail > 1) return; // the rest of a double click on what lay here before
    close();
    action();
  };
  // Plain messages replace each other. One with a button stays for its time.
  if (!action) $("toasts").querySelector("p:has(button[hidden])")?.remove();
  $("toasts").append(element);
  return close;
}
