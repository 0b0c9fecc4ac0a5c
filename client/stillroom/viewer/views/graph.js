// The knowledge graph as it stood at any moment: drawn, and as a list.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, counted, dateValue, day, moment, spaced, startOf, time } from "../format.js";
import { drawing } from "../graph/drawing.js";
import { changesIn, labelled, stateAt } from "../graph/facts.js";
import { dateInput } from "../parts/dates.js";
import { opener } from "../parts/drawer.js";
import { region } from "../parts/region.js";
import { badge, empty, field, heading, offer, warnings } from "../parts/widgets.js";
import { change, changed, current } from "../route.js";
import { watch } from "../watch.js";

const SIZES = ["30", "75", "200"];
const EARLIER_STOPS = 40;
// Facts' times arrive cut to whole seconds.
const REST_OF_SECOND_MS = 999;

function mount(root, lifetime) {
  const page = region(lifetime);
  const entity = h("input", { type: "search", placeholder: "A name or a path", maxlength: 2000 });
  const size = h("select", { onchange: () => change({ limit: size.value }) });
  const dates = dateControl((at) => picture?.showAt(at));
  const overview = h("button", { onclick: () => change({ entity: null }) }, "Whole graph");
  function onsubmit(event) {
    event.preventDefault();
    change({ entity: entity.value.trim() });
  }
  const controls = [overview, h("form", { onsubmit }, field("Entity", entity)), field("Facts", size)];
  fill(root, heading("Graph", "What holds, and what used to.", controls), dates.element, page.element);
  let [picture, latest] = [null, null];
  let watching = new AbortController();

  async function fetchAndWatch(key, scope, signal) {
    const map = await call("kg-map", scope, signal);
    watching.abort();
    watching = new AbortController();
    function redraw(map) {
      if (latest?.key !== key) return;
      latest = { key, map, undrawn: true };
      update(current().params);
    }
    watch(() => call("kg-map", scope, lifetime), map, redraw, AbortSignal.any([lifetime, watching.signal]));
    return { key, map };
  }

  async function update(params) {
    const at = Date.parse(params.at) || Infinity;
    const scope = { wing: params.wing, entity: params.entity, limit: Number(params.limit) || Number(SIZES[0]) };
    entity.value = params.entity ?? "";
    overview.hidden = !params.entity;
    offer(
      size,
      SIZES.map((count) => [count, count]),
      String(scope.limit),
    );
    const key = JSON.stringify(scope);
    if (latest?.key === key && !latest.undrawn && !latest.map.truncated && page.element.ariaBusy !== "true") {
      dates.show(latest.map, at);
      return picture?.showAt(at);
    }
    const hadFocus = page.element.contains(document.activeElement) || document.activeElement === overview;
    await page.load(async (signal) => {
      // Until the answer is here, the page may show a failure and no picture.
      if (latest?.key !== key) latest = null;
      latest ??= await fetchAndWatch(key, scope, signal);
      latest.undrawn = false;
      let { map } = latest;
      dates.show(map, at);
      // These are only the latest facts, and others were the latest then.
      if (map.truncated && at < Infinity)
        map = await call("kg-map", { ...scope, as_of: new Date(at + REST_OF_SECOND_MS).toJSON() }, signal);
      picture = map.facts.length ? pictured(map) : null;
      picture?.showAt(at);
      return [warnings(map.warnings), picture?.content ?? nothing(params.entity, latest.map.facts.length)];
    });
    if (hadFocus) root.querySelector(".node[tabindex='0']")?.focus({ preventScroll: true });
  }
  return update;
}

function nothing(entity, factsLater) {
  if (factsLater) return empty("graph", "Nothing was known yet", "Choose a later date.");
  if (entity) return empty("graph", "No fact names this", "Try another spelling, or all wings.");
  return empty(
    "graph",
    "No facts yet",
    "Decisions, edits, commits and errors become facts by themselves. `stillroom kg-add` states one.",
  );
}

/** A slider that stops at each change, and a date field. `preview` follows the slider while it is dragged. */
function dateControl(preview) {
  let stops = [Infinity];
  const reading = h("output");
  const choose = (at) => change({ at: Number.isFinite(at) ? new Date(at).toJSON() : null }, { replace: true });
  const describe = (at) => (reading.value = slider.ariaValueText = at < Infinity ? moment(at) : "Now");
  const slider = h("input", {
    type: "range",
    "aria-label": "Moment in the graph's history",
    oninput() {
      describe(stops[slider.value]);
      preview(stops[slider.value]);
    },
    onchange: () => choose(stops[slider.value]),
  });
  const date = dateInput((value) => choose(Date.parse(startOf(value, 1)) - 1000));
  const present = h("button", { onclick: () => choose(Infinity) }, "Back to now");
  const element = h("div.card.dates", { hidden: true }, field("As of", date.element), slider, reading, present);

  function show(map, at) {
    const changes = changesIn(map.facts);
    const [earliest, gap] = [Date.parse(map.earliest), changes[0] - Date.parse(map.earliest)];
    const earlier =
      gap > 0 ? Array.from({ length: EARLIER_STOPS }, (_, n) => earliest + Math.round((gap * n) / EARLIER_STOPS)) : [];
    stops = [...earlier, ...changes.filter((change) => change <= Date.now()), Infinity];
    element.hidden = !map.facts.length;
    slider.max = stops.length - 1;
    slider.value = Math.max(
      0,
      stops.findLastIndex((stop) => stop <= at),
    );
    date.show(at < Infinity ? dateValue(at) : "");
    describe(at);
    if (at === Infinity && document.activeElement === present) slider.focus();
    present.disabled = at === Infinity;
  }
  return { element, show };
}

function pictured(map) {
  const entities = labelled(map);
  const drawn = drawing(entities, map.facts, (node) => node.type === "value" || change({ entity: node.id }));
  const tally = h("h2.label");
  const body = h("tbody");
  const head = h(
    "tr",
    null,
    ["Subject", "Relation", "Object", "Held", "Source"].map((name) => h("th", { scope: "col" }, name)),
  );
  const table = h(
    "div.card.scrolls",
    null,
    h("table.grid.facts", { "aria-label": "Facts" }, h("thead", null, head), body),
  );

  function showAt(chosen) {
    // A minute ahead, in case the server's clock is.
    const at = chosen < Infinity ? chosen : Date.now() + 60000;
    const begun = map.facts.map((fact) => [fact, stateAt(fact, at)]).filter(([, state]) => state !== "future");
    const past = begun.filter(([, state]) => state !== "current").length;
    drawn.showAt(at);
    fill(
      body,
      begun.map(([fact, state]) => factRow(fact, state, entities)),
    );
    fill(
      tally,
      counted(begun.length, "fact"),
      past > 0 && `, ${past} no longer holding`,
      map.truncated && ". There are more: explore an entity, or show more facts",
    );
  }
  return { content: [drawn.element, tally, table], showAt };
}

function factRow(fact, state, entities) {
  const named = ({ id, type, label }) =>
    h(
      "td",
      { "data-type": type },
      h("span.dot", { title: type }),
      type === "value" ? h("span.name", null, label) : h("a.name", { href: changed({ entity: id }) }, label),
    );
  const successor = fact.superseded_by?.match(/^drawer:(.+)/)?.[1];
  const since = fact.valid_from ? time(fact.valid_from, day) : "Always";
  return h(
    "tr",
    { "data-state": state },
    named(entities.get(fact.subject_id)),
    h("td", { title: fact.context }, spaced(fact.predicate)),
    named(entities.get(fact.object_id)),
    h(
      "td",
      null,
      state === "current"
        ? [fact.valid_from && "Since ", since]
        : [since, " to ", time(fact.valid_to, day), " ", badge(capital(state), "warn")],
    ),
    h(
      "td",
      null,
      fact.drawer_id ? opener("source", fact.drawer_id, "Drawer") : capital(fact.origin),
      state === "superseded" && successor && [" ", opener("source", successor, "Successor")],
    ),
  );
}

export default { name: "graph", title: "Graph", icon: "graph", mount };
