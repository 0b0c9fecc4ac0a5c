// For the pages that are about one project.

import { call } from "../api.js";
import { h } from "../dom.js";
import { change, changed } from "../route.js";
import { empty, emptyPalace } from "./widgets.js";

/** Ask which wing is meant, unless there is only one. */
export async function wingChoice(symbol, advice, signal) {
  const wings = Object.keys((await call("rooms", {}, signal)).wings);
  if (!wings.length) return emptyPalace(symbol);
  if (wings.length === 1) return change({ wing: wings[0] }, { replace: true });
  const links = wings.map((wing) => h("a.button", { href: changed({ wing }), "data-item": true }, wing));
  return empty(symbol, "Choose a wing", advice, h("p.choices", null, links));
}
