// Why a hit ranked where it did: each stage's part in its score, in words.

import { h } from "../dom.js";
import { capital, spaced } from "../format.js";

// For each stage: a short name, what a gain means, and what a loss means if it can be one.
const STAGES = {
  meaning: ["close in meaning", "Its meaning is close to the query's", "Its meaning is far from the query's"],
  alignment: [
    "similar wording",
    "The query's words have counterparts in it",
    "Few of the query's words have counterparts",
  ],
  keywords: ["has your words", "It holds the query's words"],
  tool_text: [
    "tool text with your words",
    "It, its call or its request holds the query's rare words",
    "It is tool text with few of the query's words",
  ],
  exact: ["exact match", "It holds a rare name as typed, or every word"],
  exchange: ["nearby turns match", "The turns around it match too"],
  task: ["its request matches", "The request that it came of matches"],
  session: ["its session matches", "Its session as a whole matches"],
  theme: ["like the best matches", "It resembles the best matches", "It is unlike the best matches"],
  kind: ["dialogue or a note", "It is dialogue or a note", "Tool text counts for less"],
  answer: ["the sort of answer", "It is the sort of text that you ask for", "It is not the sort that you ask for"],
  focus: ["to the point", "It is short, or the match comes early", "The match is deep in a long text"],
  period: ["from that period", "It dates from the period that you named"],
  decay: ["recent or in use", "It is recent, in use or pinned", "It has faded with age"],
  feedback: ["rated useful", "You rated it useful", "You rated it not useful"],
  rerank: ["the reranker agrees", "The cross-encoder finds that it answers the query"],
  currency: ["the current version", "It replaces something that also matches", "Something later replaced it"],
  conflict: ["the other side of a conflict", "It disagrees with something that matches"],
  first_pass: ["a weak match", "It was ranked from the indexes alone", "It was ranked from the indexes alone"],
};
const VIA = {
  both: "Found by words and meaning",
  keyword: "Found by its words",
  vector: "Found by meaning",
  context: "Found by what surrounds it",
};
const NOTICEABLE = 0.005;

const partsOf = (hit) => Object.entries(hit.why ?? {}).filter(([, part]) => Math.abs(part) >= NOTICEABLE);

/** The size that fills a bar, shared by the hits of one search so that they can be compared. */
export const scaleOf = (hits) => Math.max(NOTICEABLE, ...hits.flatMap(partsOf).map(([, part]) => Math.abs(part)));

export function why(hit, scale) {
  const parts = partsOf(hit).sort((a, b) => b[1] - a[1]);
  const leading = parts
    .filter(([, part]) => part > 0)
    .slice(0, 2)
    .map(([stage]) => STAGES[stage]?.[0] ?? spaced(stage));
  const rows = parts.map(([stage, part]) =>
    h(
      "tr",
      { "data-tone": part < 0 ? "bad" : "accent" },
      h("th", { scope: "row" }, STAGES[stage]?.[part < 0 ? 2 : 1] ?? capital(spaced(stage))),
      h("td", null, h("span.bar", { "--share": Math.abs(part) / scale })),
      h("td", null, `${part < 0 ? "−" : "+"}${Math.abs(part).toFixed(2)}`),
    ),
  );
  const total = h(
    "tr.total",
    null,
    h("th", { scope: "row", colspan: 2 }, VIA[hit.matched_via]),
    h("td", null, hit.score.toFixed(2)),
  );
  return h(
    "details.why",
    null,
    h("summary", null, h("b", null, "Why"), leading.join(" · ") || VIA[hit.matched_via]),
    h("table", { "aria-label": "The parts of its score" }, h("tbody", null, rows, total)),
  );
}
