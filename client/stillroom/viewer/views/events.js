// The live feed of what was filed, injected and skipped.

import { call, poll } from "../api.js";
import { fill, h } from "../dom.js";
import { day, seconds, shortId, time } from "../format.js";
import { drawerCard } from "../parts/drawer.js";
import { icon } from "../parts/icons.js";
import { laidOut } from "../parts/quotations.js";
import { region } from "../parts/region.js";
import { chip, empty, heading, more } from "../parts/widgets.js";
import { INJECTIONS, SKIPS, confidence, sentence } from "../parts/wording.js";
import { address, change, to } from "../route.js";

const PAGE = 60;
const MOST_ROWS = 1000;
const POLL_MS = 1500;
// An event can reach the log after a later one has been read.
const OVERLAP_MS = 2000;
const KINDS = [
  { name: undefined, label: "All", filter: {} },
  { name: "injected", label: "Injected", filter: { event: INJECTIONS } },
  { name: "filed", label: "Stored", filter: { event: ["drawer_filed", "file_mined"] } },
  { name: "skipped", label: "Skipped or failed", filter: { failed: true } },
];

function mount(root, lifetime) {
  const feed = region(lifetime);
  const chips = h("span.chips");
  const live = h(
    "button.live",
    { "aria-pressed": true, onclick: () => (live.ariaPressed = !isLive()) },
    h("span.dot"),
    "Live",
  );
  const isLive = () => live.ariaPressed === "true";
  const tabs = KINDS.map(({ name, label }) => h("button", { onclick: () => change({ kind: name }) }, label));
  fill(
    root,
    heading("Events", "What was stored, shown and skipped, in every wing.", live),
    h("div.filters", null, h("div.tabs", { role: "group", "aria-label": "Kind of event" }, tabs), chips),
    feed.element,
  );

  return ({ kind, session }) => {
    const chosen = KINDS.find(({ name }) => name === kind) ?? KINDS[0];
    tabs.forEach((tab, n) => (tab.ariaPressed = KINDS[n] === chosen));
    fill(chips, session && chip(`Session ${shortId(session)}`, () => change({ session: null })));
    feed.load((signal) => follow({ ...chosen.filter, session }, isLive, signal));
  };
}

async function follow(filter, isLive, signal) {
  const ask = (period) => call("feed", { ...filter, limit: PAGE, ...period }, signal);
  const list = h("ol.card.feed", { "aria-label": "Events" });
  const nothing = empty(
    "events",
    "No events yet",
    "They appear here as soon as a session is recorded, briefed or reminded.",
  );
  const whole = h("div", null, list, nothing);
  const rows = new Map();
  const identity = (event) => `${event.ts} ${event.sid} ${event.event}`;
  let events = [];

  function merge(arrived) {
    const fresh = arrived.filter((event) => !rows.has(identity(event)));
    events = [...events, ...fresh].sort((a, b) => (a.ts < b.ts) - (a.ts > b.ts));
    for (const event of fresh) rows.set(identity(event), row(event, signal));
    // Rows that are there already are not moved, which would cost them their focus.
    let next = null;
    for (const item of events.map((event) => rows.get(identity(event))).reverse()) {
      if (!item.parentNode) list.insertBefore(item, next);
      next = item;
    }
    [list.hidden, nothing.hidden] = [!events.length, events.length > 0];
  }
  function keepOnly(count) {
    for (const key of events.splice(count).map(identity)) {
      rows.get(key)?.remove();
      rows.delete(key);
    }
    offerOlder();
  }
  function offerOlder() {
    const older = async () => {
      const page = await ask({ before: events.at(-1).ts });
      merge(page.events);
      return page.more;
    };
    if (!whole.querySelector(".more")) whole.append(more("Show older", older));
  }
  async function catchUp() {
    if (!isLive()) return;
    const since = events.length ? new Date(Date.parse(events[0].ts) - OVERLAP_MS).toJSON() : null;
    // The frame announces a server that is gone, and the next round tries again.
    const page = await ask({ since, limit: MOST_ROWS }).catch(() => null);
    if (!page) return;
    // More happened than the list holds, so what is on show no longer joins up with it.
    const apart = page.more && !page.events.some((event) => rows.has(identity(event)));
    const reading = list.querySelector("details[open]");
    if (apart && reading) return;
    if (apart) keepOnly(0);
    const most = Math.max(events.length, MOST_ROWS);
    merge(page.events);
    if (events.length > most && !reading) keepOnly(most);
  }

  const first = await ask();
  merge(first.events);
  if (first.more) offerOlder();
  poll(catchUp, POLL_MS, signal);
  return whole;
}

function appearance({ event, ok }) {
  if (INJECTIONS.includes(event)) return ["inject", "accent"];
  if (SKIPS.includes(event)) return ["skip", "quiet"];
  return ok ? [event === "drawer_filed" ? "wings" : "check", "quiet"] : ["warning", "bad"];
}

function row(event, signal) {
  const [symbol, tone] = appearance(event);
  const today = day(event.ts) === day(Date.now());
  const summary = h(
    "summary.event",
    { "data-item": true },
    icon(symbol),
    h(
      "span.what",
      null,
      h("span", null, sentence(event)),
      event.preview && h("q", { dir: "auto" }, String(event.preview)),
    ),
    h("span.when", null, time(event.ts, today ? seconds : undefined), h("code", null, shortId(String(event.sid)))),
  );
  const details = h("details", null, summary);
  const unfold = () => {
    const inside = region(signal);
    details.append(inside.element);
    inside.load((signal) => particulars(event, signal));
  };
  details.addEventListener("toggle", unfold, { once: true });
  return h("li", { "data-tone": tone }, details);
}

async function particulars({ sid, data: given }, signal) {
  const data = given ?? {};
  const sources = [
    ["Injected", data.memory_ids],
    ["Came closest", data.candidate_ids],
    ["Stored", data.drawer_id && [data.drawer_id]],
  ];
  const [label, cited] = sources.find(([, ids]) => ids?.length) ?? [];
  const ids = [...new Set(cited)];
  const { drawers } = ids.length
    ? await call("drawers", { drawer_ids: ids, limit: ids.length }, signal)
    : { drawers: [] };
  const gone = ids.length - drawers.length;
  drawers.sort((a, b) => ids.indexOf(a.drawer_id) - ids.indexOf(b.drawer_id));
  return [
    label &&
      h("h2.label", null, [label, confidence(data), gone && `${gone} since forgotten`].filter(Boolean).join(" · ")),
    data.injected && laidOut(data.injected, ids),
    !data.injected &&
      drawers.length > 0 &&
      h(
        "ol.cards",
        null,
        drawers.map((drawer) => drawerCard(drawer)),
      ),
    h("details.raw", null, h("summary", null, "Logged data"), h("pre", null, JSON.stringify(data, null, 2))),
    h(
      "p.particulars",
      null,
      h("a", { href: to("events", { session: sid }) }, "Only this session's events"),
      sid !== "worker" && h("a", { href: address("search", { session: sid }) }, "What was said in it"),
    ),
  ];
}

export default { name: "events", title: "Events", icon: "events", mount };
