// The briefing that a new session would get. No session is named, so looking leaves no trace.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { wingChoice } from "../parts/choice.js";
import { drawerCard } from "../parts/drawer.js";
import { laidOut } from "../parts/quotations.js";
import { region } from "../parts/region.js";
import { empty, heading, warnings } from "../parts/widgets.js";
import { change } from "../route.js";

const MOST_PINS = 200;

function mount(root, lifetime) {
  const page = region(lifetime);
  let exact = false;
  const toggle = h("button", { onclick: () => change({ exact: exact ? null : 1 }) }, "Exact text");
  fill(root, heading("Briefing", "What a new session would be told now.", toggle), page.element);
  return (params) => {
    exact = Boolean(params.exact);
    toggle.ariaPressed = exact;
    toggle.hidden = !params.wing;
    if (params.wing)
      page.follow(
        (signal) => ask(params.wing, signal),
        (found) => briefing(found, exact),
      );
    else page.load((signal) => wingChoice("briefing", "Each project has a briefing of its own.", signal));
  };
}

async function ask(wing, signal) {
  const [found, pins] = await Promise.all([
    call("wake-up", { wing }, signal),
    call("drawers", { wing, pinned: true, limit: MOST_PINS }, signal),
  ]);
  return { ...found, leftOut: pins.drawers.filter((pin) => !found.drawer_ids.includes(pin.drawer_id)) };
}

function briefing({ text, drawer_ids: cited, token_estimate: tokens, warnings: notices, leftOut }, exact) {
  if (!text) {
    const advice = notices.length ? "" : "Nothing here is worth telling yet.";
    return [warnings(notices), empty("briefing", "There would be no briefing", advice), unquoted(leftOut)];
  }
  return [
    warnings(notices),
    h("p.tally", null, `About ${counted(tokens, "token")}, quoting ${counted(cited.length, "drawer")}`),
    exact ? h("pre.card.exact", null, text) : h("article.card.briefing", null, laidOut(text, cited)),
    unquoted(leftOut),
  ];
}

function unquoted(pins) {
  if (!pins.length) return null;
  const cards = pins.map((pin) => drawerCard(pin));
  return [
    h("h2.label", null, "Pinned, but left out"),
    warnings(["pins get only part of `briefing_tokens`, and one that was replaced or repeats another is not told"]),
    h("ol.cards", { "aria-label": "Pinned, but left out" }, cards),
  ];
}

export default { name: "briefing", title: "Briefing", icon: "briefing", mount };
