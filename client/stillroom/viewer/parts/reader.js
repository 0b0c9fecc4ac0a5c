// The panel that shows a drawer in its conversation. Any view opens it, with the `drawer` parameter.

import { access, call, news } from "../api.js";
import { fill, h } from "../dom.js";
import { clock, counted, day, plain, shortId, time } from "../format.js";
import { address, change, changed, current } from "../route.js";
import { drawerActions, forgetButton } from "./curating.js";
import { dated, divideDays } from "./dates.js";
import { isProse, marks, speaker, standing } from "./drawer.js";
import { highlighted } from "./highlight.js";
import { region } from "./region.js";
import { iconButton, more } from "./widgets.js";

const PAGE = 30;
const FOLDED_LINES = 5;
const FOLDED_CHARS = 400;

export function reader(lifetime) {
  const body = region(lifetime);
  const about = h("p.about");
  const close = iconButton("close", "Close the conversation", () => change({ drawer: null }));
  const element = h(
    "aside.reader",
    { "aria-label": "Conversation", tabindex: -1, hidden: true },
    h("header", null, h("div", null, h("h2", null, "Conversation"), about), close),
    body.element,
  );
  // The drawers on show, each with its element.
  const turns = new Map();
  let chosen, query, cameFrom, total;

  async function conversation(id, signal) {
    const page = await call("drawers", { around: id, limit: PAGE }, signal);
    const list = divideDays(h("ol.turns", null, page.drawers.map(remembered)));
    let [start, end] = [page.offset, page.offset + page.drawers.length];
    const fetchFrom = async (offset, limit) => (await call("drawers", { around: id, offset, limit }, signal)).drawers;
    const fresh = (drawers) => drawers.filter((drawer) => !turns.has(drawer.drawer_id)).map(remembered);

    async function earlier() {
      const from = Math.max(0, start - PAGE);
      const drawers = await fetchFrom(from, start - from);
      const anchor = list.querySelector(".turn");
      const top = anchor.getBoundingClientRect().top;
      list.prepend(...fresh(drawers));
      divideDays(list);
      body.element.scrollBy(0, anchor.getBoundingClientRect().top - top);
      return (start = from) > 0;
    }
    async function later() {
      list.append(...fresh(await fetchFrom(end, PAGE)));
      divideDays(list);
      return (end += PAGE) < page.total;
    }

    const { wing, session_id: session } = page.drawers[0];
    total = page.total;
    return [
      start > 0 && more("Show earlier", earlier),
      list,
      end < page.total && more("Show later", later),
      session && sessionFoot(wing, session),
    ];
  }

  function remembered(drawer) {
    const item = turn(drawer, drawer.drawer_id === chosen, query);
    turns.set(drawer.drawer_id, { drawer, item });
    return item;
  }

  function redraw(id) {
    const known = turns.get(id);
    known?.item.replaceWith(remembered(known.drawer));
  }

  function reveal(block) {
    const { item, drawer } = turns.get(chosen) ?? {};
    fill(about, drawer && [h("bdi", null, drawer.wing), ` · ${day(drawer.authored_at)} · ${counted(total, "drawer")}`]);
    item?.scrollIntoView({ block: item.offsetHeight > body.element.offsetHeight ? "start" : block });
    item?.querySelector("[data-item]").focus({ preventScroll: true });
  }

  async function update(params) {
    const [earlier, id] = [chosen, params.drawer];
    [chosen, query] = [id, params.q];
    if (id === earlier) return;
    for (const link of document.querySelectorAll("main [data-drawer]")) {
      link.ariaCurrent = link.dataset.drawer === id ? "true" : null;
    }
    const within = element.contains(document.activeElement);
    element.hidden = !id;
    if (!id) {
      body.cancel();
      turns.clear();
      fill(body.element);
      if (within) (cameFrom?.isConnected ? cameFrom : document.querySelector("main")).focus();
      return;
    }
    if (!within) cameFrom = document.activeElement === document.body ? null : document.activeElement;
    if (turns.has(id)) {
      [earlier, id].forEach(redraw);
      return reveal(within ? "nearest" : "center");
    }
    turns.clear();
    fill(about);
    element.focus();
    if (await body.load((signal) => conversation(id, signal))) reveal("center");
  }

  function showStanding({ detail: drawer }) {
    for (const place of document.querySelectorAll("[data-standing]")) {
      if (place.dataset.standing === drawer.drawer_id) fill(place, standing(drawer));
    }
  }

  function reload() {
    if (!chosen) return;
    chosen = null;
    turns.clear();
    update(current().params);
  }

  news.addEventListener("erased", reload, { signal: lifetime });
  news.addEventListener("marked", showStanding, { signal: lifetime });
  return { element, update };
}

function turn(drawer, isChosen, query) {
  const whole = plain(drawer.text).replace(/^\n+|\s+$/g, "");
  const opening = whole.split("\n", FOLDED_LINES).join("\n").slice(0, FOLDED_CHARS);
  const folded = !isChosen && !isProse(drawer) && opening.length < whole.length;
  const text = h(
    isProse(drawer) ? "p.text" : "p.text.code",
    { dir: "auto" },
    highlighted(folded ? `${opening} …` : whole, query),
  );
  const choose = () => change({ drawer: drawer.drawer_id }, { replace: true });
  const onclick = (event) => isChosen || event.target.closest("a, button") || !getSelection().isCollapsed || choose();
  return h(
    "li.turn",
    { ...dated(drawer.authored_at), "aria-current": isChosen ? "true" : null, "data-role": drawer.role, onclick },
    h(
      "button.meta",
      { "data-item": true, onclick: choose },
      speaker(drawer),
      drawer.part > 0 && h("span", null, "continued"),
      marks(drawer),
      time(drawer.authored_at, clock),
    ),
    text,
    isChosen && [particulars(drawer), !access.readOnly && drawerActions(drawer)],
  );
}

function successors(drawer) {
  const link = ({ superseded_by: id }, what) => h("a", { href: changed({ drawer: id }) }, `Open what replaced ${what}`);
  const parts = drawer.superseded_parts ?? [];
  if (parts.length) return parts.map((part) => link(part, `“${plain(part.text)}”`));
  return drawer.superseded_by && link(drawer, "it");
}

function particulars(drawer) {
  const tags = drawer.tags.map((tag) =>
    h("a", { href: address("search", { wing: drawer.wing, q: tag, tag }) }, `#${tag}`),
  );
  const line = drawer.source_line ? `:${drawer.source_line}` : "";
  return h(
    "p.particulars",
    null,
    successors(drawer),
    h("code", { title: drawer.source_file && drawer.source_file + line }, drawer.drawer_id),
    drawer.role === "file" && drawer.source_file && h("span", null, drawer.source_file + line),
    drawer.uses > 0 && h("span", null, `used ${counted(drawer.uses, "time")}`),
    tags,
  );
}

const sessionFoot = (wing, session) =>
  h(
    "footer",
    null,
    h("p", null, "Session ", h("code", { title: session }, shortId(session))),
    h("a", { href: address("sessions", { wing, session }) }, "Read it whole"),
    h("a", { href: address("events", { session }) }, "Its events"),
    h("a", { href: address("search", { session }) }, "Search in it"),
    !access.readOnly && forgetButton("Forget the session", { session }),
  );
