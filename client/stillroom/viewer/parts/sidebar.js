// The frame: the choice of wing and page, the palace's state, and the theme.

import { access, news, poll, tell } from "../api.js";
import { h, refill } from "../dom.js";
import { counted } from "../format.js";
import { showShortcuts } from "../keyboard.js";
import { change, current, to } from "../route.js";
import { VIEWS } from "../views/index.js";
import { askStatus, erasedMeanwhile } from "../watch.js";
import { icon } from "./icons.js";
import { badge, field, iconButton, offer, toast } from "./widgets.js";

const STATUS_MS = 5000;

export function sidebar(signal) {
  let wings = [];
  const wing = h("select", { onchange: () => change({ wing: wing.value, room: null, session: null, entity: null }) });
  const links = VIEWS.map((view) => h("a", null, icon(view.icon), h("span", null, view.title)));
  const state = h("a.state");
  const offerWings = () =>
    offer(wing, [["", "All wings"], ...wings.map((name) => [name, name])], current().params.wing);
  const showState = (tone, text) => refill(state, h("span.dot", { "data-tone": tone }), text);

  async function refresh() {
    try {
      const status = await askStatus(signal);
      wings = Object.keys(status.wings);
      offerWings();
      const troubles = status.warnings.length;
      showState(
        troubles ? "warn" : "good",
        troubles ? counted(troubles, "warning") : counted(status.drawers, "drawer"),
      );
      if (await erasedMeanwhile()) tell("erased");
    } catch {
      showState("bad", "No answer");
    }
  }

  function update(shown) {
    offerWings();
    state.href = to("health");
    VIEWS.forEach((view, n) => {
      links[n].href = to(view.name);
      links[n].ariaCurrent = view === shown ? "page" : null;
    });
  }

  poll(refresh, STATUS_MS, signal);
  news.addEventListener("erased", refresh, { signal });
  news.addEventListener("restarted", () => toast("The worker had stopped, and was started again."), { signal });
  news.addEventListener("found", refresh, { signal });
  news.addEventListener("lost", () => showState("bad", "No answer"), { signal });
  const element = h(
    "header.sidebar",
    null,
    h(
      "p.brand",
      null,
      h("img", { src: "/viewer/icon.svg", alt: "", width: 28, height: 28 }),
      h("span", null, "Stillroom"),
    ),
    field("Wing", wing),
    h("nav", { "aria-label": "Pages" }, links),
    h(
      "div.foot",
      null,
      access.readOnly && badge("Read-only key"),
      state,
      iconButton("keyboard", "Keyboard shortcuts", showShortcuts),
      iconButton("theme", "Switch between light and dark", switchTheme),
    ),
  );
  return { element, update };
}

/** Switching back to the system's theme follows the system again. */
function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (wanted === system) {
    delete dataset.theme;
    localStorage.removeItem("stillroom-theme");
  } else {
    dataset.theme = wanted;
    localStorage.setItem("stillroom-theme", wanted);
  }
}
