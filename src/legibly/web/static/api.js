// Talking to the server. Every failure becomes an Error whose message is for people.

import { $ } from "./dom.js";

const PROXY_FAILURES = [502, 504];
const ATTEMPTS = 3; // of a request that breaks off although the server answers others
let reconnecting = null;

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

// Whether the server no longer has what was asked for. With a token, a new server refuses the old one.
export const isGone = (error) => [401, 404].includes(error.response?.status);

// One attempt. An error without a `response` means that the server was not reached.
export async function request(path, options) {
  const response = await fetch(path, options).catch(() => null);
  if (!response || PROXY_FAILURES.includes(response.status))
    throw new Error("Legibly does not answer. Is it still running?");
  if (!response.ok) throw Object.assign(new Error(await response.text()), { response });
  return response;
}

export const json = async (path, options) => (await request(path, options)).json();

// The result of `ask()`, however long the connection is down or the server's queue is full.
export async function patiently(ask, signal) {
  for (let attempts = 0; ;) {
    signal?.throwIfAborted();
    try {
      return await ask();
    } catch (error) {
      signal?.throwIfAborted();
      const seconds = error.response?.headers.get("Retry-After");
      if (seconds) await pause(seconds);
      else if (error.response) throw error;
      else if (!(await reconnect()) && ++attempts === ATTEMPTS) throw new Error("The connection keeps breaking off.");
    }
  }
}

// Wait until the server answers, and say whether it was out of reach.
export function reconnect() {
  const answers = () =>
    request("about").then(
      () => true,
      (error) => Boolean(error.response),
    );
  reconnecting ??= (async () => {
    let down = false;
    while (!(await answers())) {
      down = true;
      $("offline").hidden = false;
      await pause(1);
    }
    $("offline").hidden = true;
    reconnecting = null;
    return down;
  })();
  return reconnecting;
}

export const about = await patiently(() => json("about"));
