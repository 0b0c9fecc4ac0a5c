// The shortcuts. Arrows move among the elements marked `data-item`, in the page or in the open conversation.

import { h } from "./dom.js";
import { dialog } from "./parts/dialog.js";
import { change, changed, current, go, to } from "./route.js";
import { VIEWS } from "./views/index.js";

const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };
const HELP = [
  [["/"], "Search"],
  [["↓", "↑", "j", "k"], "Move through a list"],
  [["←", "→", "↓", "↑"], "Move through the graph or a chart"],
  [["Enter"], "Open"],
  [["Esc"], "Close the conversation or a dialog"],
  [["1", "…", "9"], "Go to a page"],
  [["?"], "Show this list"],
];

export function showShortcuts() {
  const rows = HELP.map(([keys, meaning]) => [
    h(
      "dt",
      null,
      keys.map((key) => h("kbd", null, key)),
    ),
    h("dd", null, meaning),
  ]);
  dialog("Keyboard", h("dl.shortcuts", null, rows), "Close");
}

export function listenForKeys(signal) {
  const listener = (event) => {
    const taken = event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey;
    if (!taken && !document.querySelector("dialog[open]") && act(event)) event.preventDefault();
  };
  document.addEventListener("keydown", listener, { signal });
}

/** Return whether the key did something. */
function act({ key, target }) {
  if (key === "Escape" && current().params.drawer) change({ drawer: null });
  else if (target.id === "query") return key === "ArrowDown" && move(target, 1);
  else if (target.matches("input, select, textarea")) return false;
  else if (key in STEPS) return move(target, STEPS[key]);
  else if (key === "/") focusSearch();
  else if (key === "?") showShortcuts();
  else if (/^[1-9]$/.test(key) && VIEWS[key - 1]) go(to(VIEWS[key - 1].name));
  else return false;
  return true;
}

function focusSearch() {
  go(current().view === "search" ? changed({ drawer: null }) : to("search"));
  const field = document.getElementById("query");
  field.focus();
  field.select();
}

function move(from, step) {
  const region = from.closest(".reader") ?? document.querySelector("main");
  const items = [...region.querySelectorAll("[data-item]")].filter((item) => item.checkVisibility());
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const next = items.filter((item) => from.compareDocumentPosition(item) & side).at(step > 0 ? 0 : -1);
  (next ?? (step < 0 ? region.querySelector("#query") : null))?.focus({ preventScroll: Boolean(next) });
  (next?.closest("li") ?? next)?.scrollIntoView({ block: "nearest" });
  return Boolean(next) || document.activeElement !== from;
}
