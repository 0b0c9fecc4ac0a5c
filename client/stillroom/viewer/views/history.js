// The tasks behind a file, a folder, a line or a commit.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { plain, time } from "../format.js";
import { wingChoice } from "../parts/choice.js";
import { region } from "../parts/region.js";
import { account, asked, origin, results } from "../parts/task.js";
import { badge, empty, field, heading, more, warnings } from "../parts/widgets.js";
import { address, change } from "../route.js";

const PAGE = 20;
const MOST = 1000;

function mount(root, lifetime) {
  const page = region(lifetime);
  const input = h("input.target", {
    type: "search",
    placeholder: "src/app.py:42",
    maxlength: 4096,
    spellcheck: "false",
  });
  function onsubmit(event) {
    event.preventDefault();
    change({ target: input.value.trim() });
  }
  const form = h("form.controls", { onsubmit }, field("File or commit", input), h("button", null, "Look up"));
  fill(root, heading("History", "Why a file is as it is.", form), page.element);

  return ({ wing, target }) => {
    input.value = target ?? "";
    page.load((signal) => {
      if (!wing) return wingChoice("history", "Each project has files of its own.", signal);
      return target
        ? story(wing, target, signal)
        : empty("history", "Name a file", "A folder, `PATH:LINE` or a commit will do too.");
    });
  };
}

async function story(wing, target, signal) {
  const ask = (limit) => call("history", { wing, target, limit, edits: true }, signal);
  const first = await ask(PAGE);
  const list = h("ol.cards", { "aria-label": "Tasks" }, first.tasks.map(card));
  async function extend() {
    const next = await ask(list.children.length + PAGE);
    list.append(...next.tasks.slice(list.children.length).map(card));
    return next.more && list.children.length < MOST;
  }
  return [
    warnings(first.warnings),
    first.tasks.length
      ? list
      : empty("history", "No task is on record for this", "Give a path from the project's root."),
    first.more && more("Show earlier", extend),
  ];
}

function card(task) {
  const href = address("sessions", { wing: task.wing, session: task.session_id, task: task.drawer_id });
  return h(
    "li.card.entry",
    null,
    h("p.meta", null, origin(task), time(task.started_at)),
    h("a.request.text", { href, dir: "auto", "data-item": true }, asked(task)),
    account([
      ...task.follow_ups.map((text) => ["Then", plain(text)]),
      ["Reason", task.reason && plain(task.reason)],
      ["Outcome", task.outcome && plain(task.outcome)],
    ]),
    results(task),
    task.edits.map(edit),
  );
}

const edit = ({ path, authored_at: at, old, new: text, rewound }) =>
  h(
    "details.fold",
    null,
    h(
      "summary",
      null,
      old === null ? "Wrote " : "Edited ",
      path,
      ", ",
      time(at),
      " ",
      rewound && badge("Rewound", "warn"),
    ),
    old && h("del", null, h("pre", null, old)),
    text && h("ins", null, h("pre", null, text)),
  );

export default { name: "history", title: "History", icon: "history", mount };
