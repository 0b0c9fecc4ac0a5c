// Noticing what happens to the palace while a page is open.

import { call, news, poll, tell } from "./api.js";

const POLL_MS = 4000;
// The server's clock may be behind the browser's.
const SKEW_MS = 600000;

/** Call `changed(answer)` whenever `ask` no longer gives `known`. */
export function watch(ask, known, changed, signal) {
  async function look() {
    // The frame announces a server that is gone, and the next round tries again.
    const answer = await ask().catch(() => known);
    if (!signal.aborted && JSON.stringify(answer) !== JSON.stringify(known)) changed((known = answer));
  }
  news.addEventListener("marked", look, { signal });
  const timer = setTimeout(() => poll(look, POLL_MS, signal), POLL_MS);
  signal.addEventListener("abort", () => clearTimeout(timer));
}

const erasure = { lookedAt: Date.now(), latest: undefined };

/** Return whether anything was erased since the last look, by whomever. */
export async function erasedMeanwhile() {
  const [now, since] = [Date.now(), new Date(erasure.lookedAt - SKEW_MS).toJSON()];
  const { events } = await call("feed", { session: "worker", event: ["erasure_completed"], since, limit: 1 });
  const [before, latest] = [erasure.latest, events[0]?.ts ?? erasure.latest ?? null];
  Object.assign(erasure, { lookedAt: now, latest });
  return before !== undefined && latest !== before;
}

/** `restartedAt` is when the worker was last found to be another process. */
export const worker = { pid: null, restartedAt: null };

/** Asking starts a worker that has stopped, which the user should be told. */
export async function askStatus(signal) {
  const status = await call("status", {}, signal);
  if (worker.pid && worker.pid !== status.worker.pid) {
    worker.restartedAt = new Date().toJSON();
    tell("restarted");
  }
  worker.pid = status.worker.pid;
  return status;
}
