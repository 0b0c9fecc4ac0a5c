// Calls to the server, and the key that they carry.

const KEY = "stillroom-key";

/**
 * Fires `admitted` and `refused` for the key, `lost` and `found` for the server, `restarted` for the worker,
 * and `erased` and `marked` for drawers.
 */
export const news = new EventTarget();
export const tell = (type, detail) => news.dispatchEvent(new CustomEvent(type, { detail }));
export const access = { readOnly: true };

export class Unreachable extends Error {}
export class Refused extends Error {}

export const hasKey = () => Boolean(sessionStorage.getItem(KEY));
export const keepKey = (key) => sessionStorage.setItem(KEY, key);
export const dropKey = () => sessionStorage.removeItem(KEY);

// A tab that a link opens has no key, and gets it from one that has. Only pages of this origin hear the channel.
const tabs = new BroadcastChannel(KEY);
export const askOtherTabs = () => tabs.postMessage(null);
tabs.onmessage = ({ data: key }) => {
  if (!key && hasKey()) tabs.postMessage(sessionStorage.getItem(KEY));
  if (!key || hasKey()) return;
  keepKey(key);
  tell("admitted");
};

/** The worker then counts days, and words times, as this browser does. */
const zone = () => `${new Intl.DateTimeFormat().resolvedOptions().timeZone} ${-60 * new Date().getTimezoneOffset()}`;

let lost = false;

async function request(path, options) {
  const key = sessionStorage.getItem(KEY) ?? "";
  // No header can carry any other character, and `fetch` would fail as if the server were gone.
  if (!/^[ -~]+$/.test(key)) throw refusal();
  let response, text;
  try {
    const headers = { "Content-Type": "application/json", "X-API-Key": key, "X-Time-Zone": zone() };
    response = await fetch(path, { ...options, headers });
    text = await response.text();
  } catch (error) {
    if (options.signal?.aborted) throw error;
    lost = true;
    tell("lost");
    throw new Unreachable("The server is not answering.");
  }
  if (lost) {
    lost = false;
    tell("found");
  }
  if (response.status === 401) throw refusal();
  const body = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (!response.ok || !body) throw new Error(body?.error ?? `The server answered with status ${response.status}.`);
  return body;
}

function refusal() {
  tell("refused");
  return new Refused("The key was refused.");
}

/** Run an operation. Empty arguments are left out, so that their defaults apply. */
export function call(operation, values = {}, signal = undefined) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return request(`/api/${operation}`, { method: "POST", body: JSON.stringify(Object.fromEntries(given)), signal });
}

export async function checkAccess() {
  access.readOnly = (await request("/api/access", {})).read_only;
}

/** Run `step` now and then `ms` after each run ends, while the tab is in view and until `signal` aborts. */
export function poll(step, ms, signal) {
  let timer;
  let running = false;
  async function run() {
    clearTimeout(timer);
    if (running || signal.aborted || document.hidden) return;
    running = true;
    try {
      await step();
    } finally {
      running = false;
      timer = setTimeout(run, ms);
    }
  }
  document.addEventListener("visibilitychange", run, { signal });
  run();
}
