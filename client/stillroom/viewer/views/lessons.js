// The errors and requests that keep coming back, and where each was seen.

import { access, call } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, counted, day, plain, time } from "../format.js";
import { wingChoice } from "../parts/choice.js";
import { opener } from "../parts/drawer.js";
import { region } from "../parts/region.js";
import { account } from "../parts/task.js";
import { action, badge, empty, heading, warnings } from "../parts/widgets.js";
import { change } from "../route.js";

const STATES = { written: ["In the instructions file", "good"], faded: ["Faded"], dismissed: ["Dismissed", "warn"] };

function mount(root, lifetime) {
  const page = region(lifetime);
  let all = false;
  const toggle = h("button", { onclick: () => change({ all: all ? null : 1 }) }, "Also faded and dismissed");
  fill(root, heading("Lessons", "The errors and requests that keep coming back.", toggle), page.element);
  return ({ wing, all: chosen }) => {
    toggle.ariaPressed = all = Boolean(chosen);
    toggle.hidden = !wing;
    page.load((signal) =>
      wing ? lessons(wing, all, signal) : wingChoice("lessons", "Each project has lessons of its own.", signal),
    );
  };
}

async function lessons(wing, all, signal) {
  const found = await call("lessons", { wing, all }, signal);
  const cards = found.lessons.map((lesson) => card(lesson, wing));
  return [
    warnings(found.warnings),
    cards.length
      ? h("ol.cards", { "aria-label": "Lessons" }, cards)
      : empty("lessons", "Nothing keeps coming back", "An error or a request that recurs across sessions is a lesson."),
  ];
}

function card(lesson, wing) {
  const [verb, label] = lesson.state === "dismissed" ? ["restore", "Restore"] : ["dismiss", "Dismiss"];
  // The card stays where it is, so that a slip can be taken back.
  async function turn() {
    const fresh = card((await call("lessons", { wing, [verb]: lesson.lesson_id })).lessons[0], wing);
    item.replaceWith(fresh);
    fresh.querySelector("button").focus();
  }
  const quotations = lesson.quotations.map(({ part, drawer_id: id, text }) => [
    capital(part),
    opener("quoted", id, plain(text)),
  ]);
  const evidence = lesson.evidence.map(({ drawer_id: id, authored_at: at }) => opener("source", id, time(at, day)));
  const item = h(
    "li.card.entry",
    null,
    h(
      "p.meta",
      null,
      badge(capital(lesson.kind), "accent"),
      h("span", null, `In ${counted(lesson.sessions, "session")}`, lesson.remark && `, ${lesson.remark}`),
      lesson.state in STATES && badge(...STATES[lesson.state]),
      time(lesson.last_at),
    ),
    account(quotations),
    h("p.particulars", null, "Seen", evidence, !access.readOnly && action("button", {}, label, turn)),
  );
  return item;
}

export default { name: "lessons", title: "Lessons", icon: "lessons", mount };
