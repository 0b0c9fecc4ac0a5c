// The recent sessions, and one session to be read from its start to its end.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { clock, counted, plain, time } from "../format.js";
import { wingChoice } from "../parts/choice.js";
import { dated, divideDays } from "../parts/dates.js";
import { opener, speaker } from "../parts/drawer.js";
import { region } from "../parts/region.js";
import { asked, origin, results } from "../parts/task.js";
import { badge, empty, heading, more, warnings } from "../parts/widgets.js";
import { address } from "../route.js";

const PAGE = 30;

function mount(root, lifetime) {
  const page = region(lifetime);
  fill(root, page.element);
  return async ({ wing, session, task }) => {
    if (!(await page.load((signal) => (session ? whole(session, signal) : recent(wing, signal))))) return;
    const start = [...root.querySelectorAll("[data-task]")].find((item) => item.dataset.task === task);
    if (start) jumpTo(start);
    else root.parentElement.scrollTo(0, 0);
  };
}

async function recent(wing, signal) {
  const title = heading("Sessions", "What each session was about.");
  if (!wing) return [title, await wingChoice("sessions", "Each project has sessions of its own.", signal)];
  const list = h("ol.cards", { "aria-label": "Sessions" });
  async function extend() {
    const page = await call("show", { wing, offset: list.children.length, limit: PAGE }, signal);
    list.append(...page.sessions.map(card));
    return page.more;
  }
  const goesOn = await extend();
  const nothing = empty("sessions", "No session is on record", "This wing holds only notes and files.");
  return [title, list.firstChild ? list : nothing, goesOn && more("Show earlier", extend)];
}

const extent = ({ tasks, files }) => h("span", null, `${counted(tasks, "task")}, ${counted(files, "file")} changed`);

const card = (session) =>
  h(
    "li.card.drawer",
    null,
    h(
      "a.body",
      { href: address("sessions", { wing: session.wing, session: session.session_id }), "data-item": true },
      h("span.meta", null, origin(session), extent(session), time(session.started_at)),
      h("span.text", { dir: "auto" }, plain(session.about)),
    ),
  );

function jumpTo(item, block = "start") {
  item.scrollIntoView({ block });
  item.querySelector("[data-item]").focus({ preventScroll: true });
}

async function whole(id, signal) {
  const shown = await call("show", { session: id }, signal);
  const [session] = shown.sessions;
  const toolText = async (offset) =>
    (await call("show", { session: id, tools: true, offset, limit: 1 }, signal)).turns[0];
  const items = shown.turns.map((turn, n) =>
    h(
      "li.turn",
      { ...dated(turn.authored_at), "data-role": turn.role },
      turn.role === "tool" ? toolCall(turn, () => toolText(n), signal) : message(turn),
    ),
  );
  const contents = shown.tasks.map((task, n) => {
    const start = items[shown.turns.findIndex((turn) => turn.task === n)];
    if (start) start.dataset.task = task.drawer_id;
    const link = { dir: "auto", "data-item": true, disabled: !start, onclick: () => jumpTo(start) };
    return h(
      "li.entry",
      null,
      h("p.meta", null, h("button.request.text", link, asked(task)), time(task.started_at)),
      results(task),
    );
  });
  const toEnd = items.length > 0 && h("button", { onclick: () => jumpTo(items.at(-1), "end") }, "Jump to the end");
  const all = h("a.button", { href: address("sessions", { wing: session.wing }) }, "All sessions");
  return [
    heading("Session", [time(session.started_at), " to ", time(session.ended_at)], all, toEnd),
    warnings(shown.warnings),
    h("p.meta", null, origin(session), extent(session)),
    session.resume && h("p.particulars", null, "Resume it with", h("code", null, session.resume)),
    contents.length > 0 && [h("h2.label", null, "Tasks"), h("ol.card.lines", { "aria-label": "Tasks" }, contents)],
    h("h2.label", null, "Conversation"),
    divideDays(h("ol.card.transcript", { "aria-label": "Turns" }, items)),
  ];
}

const remarks = (turn) => [
  turn.failed && badge("Failed", "bad"),
  turn.rewound && badge("Rewound", "warn"),
  time(turn.authored_at, clock),
];

const message = (turn) => [
  opener("meta", turn.drawer_id, speaker(turn), remarks(turn)),
  h("p.text", { dir: "auto" }, plain(turn.text).trim()),
];

/** Tools' text is most of a session, so each call's is fetched when it is unfolded. */
function toolCall(turn, ask, signal) {
  const target = turn.target && h("span.place", null, turn.target);
  const details = h("details", null, h("summary.meta", { "data-item": true }, speaker(turn), target, remarks(turn)));
  function unfold() {
    const inside = region(signal);
    details.append(inside.element);
    inside.load(async () => {
      const { text, result } = await ask();
      return [text, result].filter(Boolean).map((piece) => h("p.text.code", { dir: "auto" }, plain(piece)));
    });
  }
  details.addEventListener("toggle", unfold, { once: true });
  return details;
}

export default { name: "sessions", title: "Sessions", icon: "sessions", mount };
