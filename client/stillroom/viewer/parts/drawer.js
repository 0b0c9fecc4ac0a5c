// How a drawer is shown, wherever it is listed.

import { h } from "../dom.js";
import { capital, plain, spaced, time } from "../format.js";
import { changed, current } from "../route.js";
import { excerpt, highlighted } from "./highlight.js";
import { badge } from "./widgets.js";

const EXCERPT_CHARS = 280;
const ROLES = { user: "You", assistant: "Assistant", tool: "Tool", note: "Note", file: "File" };
const KINDS = { read: "output", edit: "call", todo: "call", receipt: "output" };
const PROSE = new Set(["message", "note", "thinking", "delegation", "plan", "feedback"]);

export const isProse = (drawer) => PROSE.has(drawer.kind);

export function speaker({ role, kind, tool, agent_id: agent }) {
  const who = role === "tool" ? (tool ?? ROLES.tool) : agent && role === "assistant" ? "Subagent" : ROLES[role];
  const what = kind && !["message", "note", "file"].includes(kind) ? ` ${KINDS[kind] ?? kind}` : "";
  return h("span.speaker", { "data-role": role, "data-kind": kind }, who + what);
}

export const marks = (drawer) => [
  drawer.category && badge(capital(spaced(drawer.category)), "accent"),
  drawer.superseded_by && badge(drawer.superseded_parts?.length ? "Partly superseded" : "Superseded", "warn"),
  drawer.conflicts_with?.length ? badge("In conflict", "warn") : null,
  drawer.outdated && badge("Outdated", "warn"),
  drawer.rewound && badge("Rewound", "warn"),
  drawer.author && badge(`Colleague ${drawer.author}`),
  drawer.headless && badge("Headless run"),
  drawer.branch && badge(`On ${drawer.branch}`),
  h("span.standing", { "data-standing": drawer.drawer_id }, standing(drawer)),
];

export const standing = ({ pinned, rating }) => [
  pinned ? badge("Pinned", "good") : null,
  rating && (rating === "useful" ? badge("Useful", "good") : badge("Not useful", "bad")),
];

/** A link that opens a drawer in its conversation, beside the current view. */
export function opener(selector, drawerId, ...children) {
  // The address may have changed since the link was made.
  const aim = ({ currentTarget }) => (currentTarget.href = changed({ drawer: drawerId }));
  const link = { href: changed({ drawer: drawerId }), onclick: aim, onpointerenter: aim, onfocus: aim };
  const open = current().params.drawer === drawerId ? "true" : null;
  return h(`a.${selector}`, { ...link, "data-drawer": drawerId, "data-item": true, "aria-current": open }, children);
}

export const drawerCard = (drawer, query, ...footer) =>
  h(
    "li.card.drawer",
    null,
    opener(
      "body",
      drawer.drawer_id,
      h(
        "span.meta",
        null,
        speaker(drawer),
        h("span.place", null, h("bdi", null, drawer.wing), " / ", h("bdi", null, drawer.room)),
        marks(drawer),
        time(drawer.authored_at),
      ),
      h(
        isProse(drawer) ? "span.text" : "span.text.code",
        { dir: "auto" },
        highlighted(excerpt(plain(drawer.text), query, EXCERPT_CHARS), query),
      ),
    ),
    footer,
  );
