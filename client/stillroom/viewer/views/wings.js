// The wings, their rooms, and the drawers in each.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, counted, number, plain, spaced, sum, time, day } from "../format.js";
import { drawerCard, opener } from "../parts/drawer.js";
import { region } from "../parts/region.js";
import { empty, emptyPalace, heading, more, warnings } from "../parts/widgets.js";
import { address } from "../route.js";

const PAGE = 25;
const MOST_PINS = 1000;
const ROOMS_AT_FIRST = 40;
const largestFirst = (sizes) => Object.entries(sizes).sort((a, b) => b[1] - a[1]);

function mount(root, lifetime) {
  const plan = region(lifetime);
  const contents = region(lifetime, "section");
  fill(root, plan.element);
  let shownWing = null;

  function markRoom() {
    for (const link of root.querySelectorAll(".rooms a")) link.ariaCurrent = link.hash === here ? "page" : null;
  }

  let here;
  return ({ wing, room, pinned }) => {
    here = address("wings", { wing, room, pinned });
    if (wing && pinned)
      contents.follow((signal) => call("drawers", { wing, room, pinned: true, limit: MOST_PINS }, signal), pins);
    else if (wing) contents.load((signal) => drawers({ wing, room }, signal));
    if (wing !== shownWing) {
      shownWing = wing;
      plan.load((signal) => (wing ? oneWing(wing, contents.element, signal) : allWings(signal))).then(markRoom);
    }
    markRoom();
  };
}

async function allWings(signal) {
  const { wings } = await call("rooms", {}, signal);
  const sizes = Object.fromEntries(Object.entries(wings).map(([wing, rooms]) => [wing, sum(Object.values(rooms))]));
  const ranked = largestFirst(sizes);
  if (!ranked.length) return [heading("Wings", "A wing is a project."), emptyPalace("wings")];
  const card = ([wing, size]) => {
    const rooms = largestFirst(wings[wing]);
    const figures = h("p.muted", null, `${counted(size, "drawer")} in ${counted(rooms.length, "room")}`);
    const sample = h(
      "p.sample",
      null,
      rooms.slice(0, 4).map(([room]) => h("span", null, room)),
    );
    const bar = h("span.bar", { "--share": size / ranked[0][1] });
    return h(
      "li",
      null,
      h("a.card", { href: address("wings", { wing }), "data-item": true }, h("h2", null, wing), figures, bar, sample),
    );
  };
  const summary = `${counted(sum(Object.values(sizes)), "drawer")} in ${counted(ranked.length, "wing")}. A wing is a project.`;
  return [heading("Wings", summary), h("ul.wings", null, ranked.map(card))];
}

async function oneWing(wing, contents, signal) {
  const rooms = largestFirst(Object.values((await call("rooms", { wing }, signal)).wings)[0] ?? {});
  const back = h("a.button", { href: address("wings") }, "All wings");
  if (!rooms.length)
    return [heading(wing, "", back), empty("wings", "There is no such wing", "It may have been forgotten.")];
  const total = sum(rooms.map(([, size]) => size));
  const entry = (label, params, size) =>
    h(
      "li",
      null,
      h(
        "a",
        { href: address("wings", { wing, ...params }), title: label, "data-item": true },
        h("span", null, label),
        size && h("small", null, number(size)),
      ),
    );
  const entries = (some) => some.map(([room, size]) => entry(room, { room }, size));
  const list = h(
    "ul",
    null,
    entry("Everything", {}, total),
    entry("Pinned", { pinned: 1 }),
    entries(rooms.slice(0, ROOMS_AT_FIRST)),
  );
  const rest = rooms.slice(ROOMS_AT_FIRST);
  const others = rest.length > 0 && more(`Show ${number(rest.length)} more`, () => list.append(...entries(rest)));
  return [
    heading(wing, `${counted(total, "drawer")} in ${counted(rooms.length, "room")}`, back),
    h("div.wing", null, h("nav.rooms", { "aria-label": "Rooms" }, list, others), contents),
  ];
}

function pins({ drawers, total }) {
  if (!total) return empty("pin", "Nothing is pinned", "A pinned drawer never fades. Open one to pin it.");
  const cards = drawers.map((drawer) => drawerCard(drawer));
  return [
    h("h2.label", null, `${counted(total, "drawer")}, the newest first`),
    h("ol.cards", { "aria-label": "Drawers" }, cards),
  ];
}

async function drawers(filters, signal) {
  const ask = (offset) => call("drawers", { ...filters, offset, limit: PAGE }, signal);
  const [page, closet] = await Promise.all([ask(0), call("closet", filters, signal)]);
  if (!page.total) return empty("wings", "This room is empty", "Choose another.");
  const list = h(
    "ol.cards",
    { "aria-label": "Drawers" },
    page.drawers.map((drawer) => drawerCard(drawer)),
  );
  let offset = PAGE;
  async function extend() {
    const next = await ask(offset);
    list.append(...next.drawers.map((drawer) => drawerCard(drawer)));
    return (offset += PAGE) < next.total;
  }
  return [
    warnings(page.warnings),
    closet.excerpts.length > 0 && [
      h("h2.label", null, "In brief"),
      h("ul.card.lines", null, closet.excerpts.map(quotation)),
    ],
    h("h2.label", null, `${counted(page.total, "drawer")}, the newest first`),
    list,
    page.total > PAGE && more("Show more", extend),
  ];
}

const quotation = (excerpt) =>
  h(
    "li",
    null,
    opener(
      "line",
      excerpt.drawer_id,
      h("span.kind", null, capital(spaced(excerpt.kind))),
      h("span.text", { dir: "auto" }, plain(excerpt.text)),
      time(excerpt.authored_at, day),
    ),
  );

export default { name: "wings", title: "Wings", icon: "wings", mount };
