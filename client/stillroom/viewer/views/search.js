// Search as you type.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, shortId, startOf } from "../format.js";
import { dateInput } from "../parts/dates.js";
import { drawerCard } from "../parts/drawer.js";
import { icon } from "../parts/icons.js";
import { region } from "../parts/region.js";
import { scaleOf, why } from "../parts/why.js";
import { chip, empty, emptyPalace, field, more, offer, warnings } from "../parts/widgets.js";
import { change, current } from "../route.js";

const PAUSE_MS = 160;
const PAGE = 20;
const MOST = 200;
const ROLES = [
  ["", "Anyone"],
  ["user", "You"],
  ["assistant", "Assistant"],
  ["tool", "Tools"],
  ["note", "Notes"],
  ["file", "Files"],
];

function mount(root, lifetime) {
  const results = region(lifetime);
  const tally = h("p.tally", { role: "status" });
  const chips = h("span.chips");
  const query = h("input", {
    id: "query",
    type: "search",
    "aria-label": "Search the palace",
    placeholder: "Search what was said and done",
    autocomplete: "off",
    spellcheck: "false",
    maxlength: 2000,
  });
  const [role, room] = ["role", "room"].map((name) =>
    h("select", { onchange: ({ target }) => change({ [name]: target.value }) }),
  );
  const [from, until] = ["from", "until"].map((name) => dateInput((date, how) => change({ [name]: date }, how)));

  let timer = null;
  let typing = false;
  function commit() {
    clearTimeout(timer);
    timer = null;
    // One stretch of typing is one step of the back button.
    change({ q: query.value, drawer: null }, { replace: typing && Boolean(current().params.q) });
    typing = document.activeElement === query;
  }
  query.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(commit, PAUSE_MS);
  });
  query.addEventListener("blur", () => {
    if (timer && !lifetime.aborted) commit();
    typing = false;
  });
  lifetime.addEventListener("abort", () => clearTimeout(timer));

  function onsubmit(event) {
    event.preventDefault();
    commit();
    typing = false;
  }
  fill(
    root,
    h("h1.unseen", null, "Search"),
    h("form.searchbox", { role: "search", onsubmit }, icon("search"), query, h("kbd", { "aria-hidden": true }, "/")),
    h(
      "div.filters",
      null,
      field("Who", role),
      field("Room", room),
      field("From", from.element),
      field("To", until.element),
      chips,
    ),
    tally,
    results.element,
  );
  query.focus();

  let rooms = { wing: null, names: [] };
  const offerRooms = () =>
    offer(room, [["", "Any room"], ...rooms.names.map((name) => [name, name])], current().params.room);
  async function learnRooms(wing) {
    const asked = (rooms = { wing, names: [] });
    // The filter is a convenience. If the server is in trouble, the results say so.
    const { wings } = await call("rooms", { wing }, lifetime).catch(() => ({ wings: {} }));
    asked.names = [...new Set(Object.values(wings).flatMap(Object.keys))].sort((a, b) => a.localeCompare(b));
    offerRooms();
  }

  return (params) => {
    if (!timer) query.value = params.q ?? "";
    from.show(params.from);
    until.show(params.until);
    offer(role, ROLES, params.role);
    if (rooms.wing !== params.wing) learnRooms(params.wing);
    offerRooms();
    fill(
      chips,
      params.session && chip(`Session ${shortId(params.session)}`, () => change({ session: null })),
      params.tag && chip(`#${params.tag}`, () => change({ tag: null })),
    );
    if (params.from > params.until) {
      fill(tally);
      return results.load(() => backwards(params));
    }
    results.load((signal) =>
      (params.q?.trim() ? hits : latest)(params, tally, signal).catch((error) => {
        if (!signal.aborted) fill(tally);
        throw error;
      }),
    );
  };
}

function backwards({ from, until }) {
  const swap = h("button", { onclick: () => change({ from: until, until: from }) }, "Swap the dates");
  return empty("search", "From is after To", "No day lies between them.", swap);
}

/** A hit does not say whether it is pinned or rated. */
async function withStanding(found, signal) {
  const ids = found.results.map((hit) => hit.drawer_id);
  if (!ids.length) return found;
  const { drawers } = await call("drawers", { drawer_ids: ids, limit: ids.length }, signal);
  const listed = new Map(drawers.map((drawer) => [drawer.drawer_id, drawer]));
  return { ...found, results: found.results.map((hit) => ({ ...listed.get(hit.drawer_id), ...hit })) };
}

async function hits(params, tally, signal) {
  const { q, wing, room, role, session, tag } = params;
  const period = { since: startOf(params.from), before: startOf(params.until, 1) };
  const wanted = { query: q, wing, all: !wing, room, role, session, tag, ...period, explain: true };
  const ask = async (limit) => withStanding(await call("search", { ...wanted, limit }, signal), signal);
  const found = await ask(PAGE);
  const list = h("ol.cards", { "aria-label": "Results" });
  const shown = new Set();
  const scale = scaleOf(found.results);
  function add(results) {
    for (const hit of results.filter((hit) => !shown.has(hit.drawer_id))) {
      shown.add(hit.drawer_id);
      list.append(drawerCard(hit, q, why(hit, scale)));
    }
    fill(tally, `${counted(shown.size, "result")} from ${counted(found.available_in_scope, "drawer")}`);
  }
  add(found.results);

  let limit = PAGE;
  async function extend() {
    const { results } = await ask(limit + PAGE);
    add(results);
    return results.length === (limit += PAGE) && limit < MOST;
  }
  const advice = found.available_in_scope ? "Try other words, or fewer filters." : "No drawer passes these filters.";
  return [
    warnings(found.warnings),
    warnings(found.weak_match && shown.size ? ["Nothing matches well. These are only the closest."] : []),
    shown.size ? list : empty("search", "Nothing matches", advice),
    shown.size === PAGE && more("Show more", extend),
  ];
}

/** Before anything is typed: what was said last. */
async function latest({ wing, room, session, role, from, until, tag }, tally, signal) {
  const invitation = () => empty("search", "Type to search", "Results will keep to these filters.");
  if (role || from || until || tag) return fill(tally) && invitation();
  const ask = (room) => call("drawers", { wing, room, session, limit: 8 }, signal);
  let page = await ask(room ?? "conversation");
  if (!page.total && !room) page = await ask();
  fill(tally, page.total > 0 && "The latest");
  if (!page.total) return wing || room || session ? [warnings(page.warnings), invitation()] : emptyPalace("search");
  return h(
    "ol.cards",
    { "aria-label": "The latest" },
    page.drawers.map((drawer) => drawerCard(drawer)),
  );
}

export default { name: "search", title: "Search", icon: "search", mount };
