// Start-up: ask for a key if need be, then show the view that the address names.

import { Refused, askOtherTabs, checkAccess, dropKey, hasKey, news } from "./api.js";
import { fill, h } from "./dom.js";
import { listenForKeys } from "./keyboard.js";
import { gate } from "./parts/gate.js";
import { keepingPlace } from "./parts/place.js";
import { reader } from "./parts/reader.js";
import { sidebar } from "./parts/sidebar.js";
import { address, current, go } from "./route.js";
import { VIEWS } from "./views/index.js";

let visit = new AbortController();

async function start() {
  if (!hasKey()) return lock();
  try {
    await checkAccess();
  } catch (error) {
    if (!(error instanceof Refused)) lock(error.message);
    return;
  }
  // The key may have been submitted twice.
  visit.abort();
  visit = new AbortController();
  open(visit.signal);
}

function lock(problem) {
  visit.abort();
  document.title = "Stillroom";
  fill(document.body, gate(problem, start));
  document.querySelector("input").focus();
}

function open(signal) {
  const main = h("main", { tabindex: -1 });
  const offline = h("div.offline", { role: "alert" });
  const side = sidebar(signal);
  const panel = reader(signal);
  const skip = h("button.skip", { onclick: () => main.focus() }, "Skip to the content");
  fill(document.body, skip, offline, h("div.shell", null, side.element, main, panel.element));

  let shown = null;
  function show({ afresh = false } = {}) {
    const { view: name, params } = current();
    const view = VIEWS.find((known) => known.name === name);
    if (!view) return go(address(VIEWS[0].name, params), { replace: true });
    const { drawer, ...own } = params;
    side.update(view, params);
    if (afresh || shown?.view !== view) {
      shown?.stay.abort();
      const stay = new AbortController();
      const root = h("div.view", { "data-view": view.name });
      fill(main, root).scrollTo(0, 0);
      if (!afresh) main.focus();
      shown = { view, stay, update: view.mount(root, AbortSignal.any([signal, stay.signal])) };
    }
    if (shown.params !== JSON.stringify(own)) {
      shown.params = JSON.stringify(own);
      shown.update(own);
    }
    panel.update(params);
    document.title = [own.q, view.title, own.wing, "Stillroom"].filter(Boolean).join(" · ");
  }

  const advice = [
    h("strong", null, "The server is not answering."),
    " Start it with ",
    h("code", null, "stillroom ui"),
  ];
  news.addEventListener("lost", () => offline.firstChild || fill(offline, advice, ". This page will reconnect."), {
    signal,
  });
  news.addEventListener("found", () => fill(offline), { signal });
  news.addEventListener("erased", () => keepingPlace(main, () => show({ afresh: true })), { signal });
  addEventListener("hashchange", () => show(), { signal });
  listenForKeys(signal);
  show();
}

news.addEventListener("refused", () => {
  dropKey();
  lock("That key was refused.");
});
news.addEventListener("admitted", start);
if (!hasKey()) askOtherTabs();
start();
