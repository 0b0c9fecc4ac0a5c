// A part of the page that is filled from the server.

import { Unreachable, news } from "../api.js";
import { fill, h } from "../dom.js";
import { capital } from "../format.js";
import { watch } from "../watch.js";
import { empty } from "./widgets.js";

/**
 * `load(build)` shows what `build(signal)` resolves to, and resolves to whether it did.
 * A newer load aborts an older one, whose answer is never shown.
 * `follow(ask, show)` loads `show(await ask(signal))`, and shows it again whenever the answer changes.
 */
export function region(lifetime, selector = "div") {
  const element = h(`${selector}.region`);
  let latest = new AbortController();
  let interrupted = null;

  function cancel() {
    latest.abort();
    interrupted = null;
  }

  async function load(build) {
    cancel();
    latest = new AbortController();
    const signal = AbortSignal.any([lifetime, latest.signal]);
    element.ariaBusy = "true";
    let content;
    let built = false;
    try {
      content = await build(signal);
      built = true;
    } catch (error) {
      if (error instanceof Unreachable && !signal.aborted) interrupted = build;
      const retry = h("button", { onclick: () => load(build) }, "Try again");
      content = h("div.failure", null, empty("warning", "This could not be loaded", capital(error.message), retry));
    }
    if (signal.aborted) return false;
    element.ariaBusy = "false";
    put(content);
    return built;
  }

  function put(content) {
    const hadFocus = element.contains(document.activeElement);
    fill(element, content);
    if (hadFocus) element.querySelector("[data-item], button")?.focus({ preventScroll: true });
  }

  const follow = (ask, show) =>
    load(async (signal) => {
      const answer = await ask(signal);
      watch(
        () => ask(signal),
        answer,
        (latest) => put(show(latest)),
        signal,
      );
      return show(answer);
    });

  news.addEventListener("found", () => interrupted && load(interrupted), { signal: lifetime });
  return { element, load, follow, cancel };
}
