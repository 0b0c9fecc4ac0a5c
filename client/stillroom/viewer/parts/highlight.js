// Marking a query's words in a text. The server ranks; this only shows where to look.

import { h } from "../dom.js";

const UNSPACED = /[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f]/;
const WORD = /[\p{L}\p{N}\p{M}]+/gu;
// Words, cut at the humps of camelCase.
const PIECE = /\p{Lu}+(?!\p{Ll})[\p{N}\p{M}]*|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{N}\p{M}]+/gu;
const COMMON = new Set(
  `a about an and are as at be but by can did do does for from had has have how i if in is it its me my not of on or our
  so that the this to us was we were what when where which who why will with you`.split(/\s+/),
);

const folded = (word) =>
  word
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
const ENDING = /(?<=.{3})(?:ie[sd]|ing|(?<=at)ions?|e[sd]?|s|y)$/;
const stem = (word) => word.replace(ENDING, "").replace(/(?<=..)(\p{L})\1$/u, "$1");

/** Return the `[start, end, word]` of each match, in order and without overlaps. */
function matches(text, query) {
  const words = query.match(WORD) ?? [];
  const telling = words.filter((word) => !COMMON.has(folded(word)));
  const stems = (telling.length ? telling : words).map((word) => stem(folded(word)));
  const found = [];
  for (const { 0: piece, index } of [...text.matchAll(WORD), ...text.matchAll(PIECE)]) {
    const own = stem(folded(piece));
    const root = stems.find((wanted) => own === wanted || (wanted.length > 3 && own.startsWith(wanted)));
    if (root) found.push([index, index + piece.length, root]);
  }
  for (const word of words.filter((word) => UNSPACED.test(word))) {
    for (const { index } of text.matchAll(new RegExp(word, "g"))) found.push([index, index + word.length, word]);
  }
  let reached = 0;
  return found.sort((a, b) => a[0] - b[0] || b[1] - a[1]).filter(([start, end]) => start >= reached && (reached = end));
}

export function highlighted(text, query) {
  let reached = 0;
  const pieces = (query ? matches(text, query) : []).flatMap(([start, end]) => {
    const before = text.slice(reached, start);
    reached = end;
    return [before, h("mark", null, text.slice(start, end))];
  });
  return [...pieces, text.slice(reached)];
}

/** Return about `size` characters, from where most of the query's words are. */
export function excerpt(text, query, size) {
  const flat = text.replace(/\s+/g, " ").trim();
  if (flat.length <= size) return flat;
  const found = query ? matches(flat, query) : [];
  const variety = (from) => new Set(found.filter(([at]) => at >= from && at < from + size * 0.7).map((m) => m[2])).size;
  const best = found.reduce((leader, [at]) => (variety(at) > variety(leader) ? at : leader), 0);
  const lead = Math.max(0, best - 40);
  const space = flat.slice(lead, best).indexOf(" ");
  const start = lead && lead + space + 1;
  const cut = start + size < flat.length;
  const piece = flat.slice(start, start + size);
  return `${start ? "… " : ""}${cut ? `${piece.replace(/ \S{0,30}$/, "")} …` : piece}`.toWellFormed();
}
