// Sessions, decisions, notes and commits by day, under a chart of when the work was done.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, clock, dateValue, day, longDay, plain, startOf, time } from "../format.js";
import { activityChart } from "../parts/activity.js";
import { dateInput } from "../parts/dates.js";
import { opener } from "../parts/drawer.js";
import { region } from "../parts/region.js";
import { badge, chip, empty, emptyPalace, field, heading, more, warnings } from "../parts/widgets.js";
import { change, current } from "../route.js";

const PAGE = 40;

function mount(root, lifetime) {
  const [chart, history] = [region(lifetime), region(lifetime)];
  const until = dateInput((date, how) => change({ until: date }, how));
  const chips = h("span.chips");
  fill(
    root,
    heading("Timeline", "Sessions, decisions, notes and commits.", chips, field("Up to", until.element)),
    chart.element,
    history.element,
  );
  let chartedWing = null;
  let drawn = null;

  return (params) => {
    const before = startOf(params.until, 1);
    until.show(params.until);
    fill(chips, before && chip(`Up to ${day(startOf(params.until))}`, () => change({ until: null })));
    drawn?.mark(params.until);
    if (params.wing !== chartedWing) {
      chartedWing = params.wing;
      chart.load(async (signal) => {
        const { days } = await call("activity", { wing: params.wing }, signal);
        drawn = activityChart(days, (date) => change({ until: date }));
        drawn?.mark(current().params.until);
        return drawn?.element;
      });
    }
    history.load((signal) => milestones(params.wing, before, signal));
  };
}

async function milestones(wing, before, signal) {
  const ask = (before, limit) => call("timeline", { wing, before, limit }, signal);
  const first = await ask(before, PAGE);
  if (!first.items.length) {
    const nothing = empty(
      "timeline",
      "Nothing happened here yet",
      "Sessions, decisions, notes and commits will be listed by day.",
    );
    return [
      warnings(first.warnings),
      wing || before || (await call("drawers", { limit: 1 }, signal)).total ? nothing : emptyPalace("timeline"),
    ];
  }
  const days = h("div.days");
  const lists = new Map();
  const shown = new Map();
  function add({ items }) {
    for (const item of items) {
      const [identity, date] = [`${item.kind} ${item.drawer_id} ${item.text}`, dateValue(item.authored_at)];
      if (shown.has(identity)) continue;
      shown.set(identity, item.authored_at);
      if (!lists.has(date)) {
        lists.set(date, h("ol.card.lines"));
        days.append(h("h2.label", null, longDay(item.authored_at)), lists.get(date));
      }
      lists.get(date).append(milestone(item, !wing));
    }
  }
  async function extend() {
    // Times are given in whole seconds, so the last second is asked for again.
    const times = [...shown.values()];
    const repeated = times.filter((at) => at === times.at(-1)).length;
    const next = await ask(new Date(Date.parse(times.at(-1)) + 1000).toJSON(), PAGE + repeated);
    add(next);
    return next.more;
  }
  add(first);
  return [warnings(first.warnings), days, first.more && more("Show earlier", extend)];
}

const milestone = (item, withWing) =>
  h(
    "li",
    { "data-kind": item.kind },
    opener(
      "line",
      item.drawer_id,
      time(item.authored_at, clock),
      h("span.kind", null, capital(item.kind)),
      h(item.superseded_by || item.outdated ? "s.text" : "span.text", { dir: "auto" }, plain(item.text)),
      item.superseded_by && badge("Superseded", "warn"),
      item.outdated && badge("Outdated", "warn"),
      withWing && h("span.place", null, item.wing),
    ),
  );

export default { name: "timeline", title: "Timeline", icon: "timeline", mount };
