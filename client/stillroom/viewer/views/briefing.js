// The briefing that a new session would get. No session is named, so looking leaves no trace.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { opener } from "../parts/drawer.js";
import { region } from "../parts/region.js";
import { empty, emptyPalace, heading, warnings, withCode } from "../parts/widgets.js";
import { address, change } from "../route.js";

const QUOTATION = /^- (.*?) \[([\da-f]+)\](.*?): (.*)$/;
const FENCE = /^<\/?stillroom-memory>$/;

function mount(root, lifetime) {
  const page = region(lifetime);
  let exact = false;
  const toggle = h("button", { onclick: () => change({ exact: exact ? null : 1 }) }, "Exact text");
  fill(root, heading("Briefing", "What a new session would be told now.", toggle), page.element);
  return (params) => {
    exact = Boolean(params.exact);
    toggle.ariaPressed = exact;
    toggle.hidden = !params.wing;
    page.load((signal) => (params.wing ? briefing(params.wing, exact, signal) : choice(signal)));
  };
}

async function choice(signal) {
  const wings = Object.keys((await call("rooms", {}, signal)).wings);
  if (!wings.length) return emptyPalace("briefing");
  if (wings.length === 1) return change({ wing: wings[0] }, { replace: true });
  const links = wings.map((wing) => h("a.button", { href: address("briefing", { wing }), "data-item": true }, wing));
  return empty("briefing", "Choose a wing", "Each project has a briefing of its own.", h("p.choices", null, links));
}

async function briefing(wing, exact, signal) {
  const found = await call("wake-up", { wing }, signal);
  if (!found.text) {
    return [
      warnings(found.warnings),
      empty("briefing", "There would be no briefing", "Nothing here is worth telling yet, or `briefing_tokens` is 0."),
    ];
  }
  const lines = found.text.split("\n").filter((line) => line && !FENCE.test(line));
  return [
    warnings(found.warnings),
    h(
      "p.tally",
      null,
      `About ${counted(found.token_estimate, "token")}, quoting ${counted(found.drawer_ids.length, "drawer")}`,
    ),
    exact
      ? h("pre.card.exact", null, found.text)
      : h(
          "article.card.briefing",
          null,
          lines.map((line) => laidOut(line, found.drawer_ids)),
        ),
  ];
}

function laidOut(line, cited) {
  if (/^#+ /.test(line)) return h("h2", null, line.replace(/^#+ /, ""));
  const [, source, id, remark, words] = QUOTATION.exec(line) ?? [];
  if (!cited.includes(id))
    return line.startsWith("- ") ? h("p.quotation", null, line.slice(2)) : h("p.muted", null, withCode(line));
  return opener(
    "quotation",
    id,
    h("span.meta", null, source + remark),
    h("span.text", { dir: "auto" }, words.replaceAll(" ⏎ ", "\n")),
  );
}

export default { name: "briefing", title: "Briefing", icon: "briefing", mount };
