// What this browser remembers between visits. Where it refuses to store, the page works without.

const PREFIX = "legibly.";

function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

export const load = (key) => attempt(() => JSON.parse(localStorage.getItem(PREFIX + key)));

// With null, forget it.
export const save = (key, value) =>
  attempt(() =>
    value === null ? localStorage.removeItem(PREFIX + key) : localStorage.setItem(PREFIX + key, JSON.stringify(value)),
  );

export const keys = () =>
  (attempt(() => Object.keys(localStorage)) ?? [])
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length));

export function onChangeInOtherTab(listener) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && listener(key.slice(PREFIX.length)));
}

// Not randomUUID, which plain HTTP to another machine lacks.
export const randomKey = () =>
  [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
