// A diagnosis's charts. Lengths are percentages, so they fit any width while their text keeps its size.

import { h, svg } from "../dom.js";
import { number } from "../format.js";

export const CONDITIONS = { a: "Flat vector search", b: "The full pipeline", c: "Without its structure" };
const ROW = 19;
const BAR = 13;
// The part of a chart's width that the longest bar takes. The rest is for its figure.
const REACH = 0.84;

export function amount(value, unit) {
  if (unit !== "share") return number(Math.round(value));
  const size = Math.abs(value);
  return `${(value * 100).toFixed((size > 0 && size < 0.01) || (size > 0.99 && size < 1) ? 1 : 0)}%`;
}

export function difference(value, unit) {
  const size = amount(Math.abs(value), unit).replace(/^1%/, "1 point").replace("%", " points");
  return `${value < 0 ? "−" : value > 0 ? "+" : "±"}${size}`;
}

export function limit({ better, threshold, unit }) {
  const bound = better === "higher" ? "at least " : "at most ";
  const exact = better === "higher" ? unit === "share" && threshold === 1 : threshold === 0;
  return `${exact ? "" : bound}${amount(threshold, unit)}`;
}

/** Return a function from a value to its place, on a line that stands for 0 to `end`. */
const scale =
  (end, reach = 1) =>
  (value) =>
    `${(Math.min(Math.max(value / end, 0), 1) * 100 * reach).toFixed(2)}%`;

/** A share's gauge runs to 100%, unless its threshold would then be too near the start to see. */
function extent({ value, unit, threshold, better }, before) {
  const roomy = 1.25 * Math.max(value, threshold ?? 0, before ?? 0);
  if (unit !== "share") return Math.max(roomy, 1);
  return better === "lower" && threshold ? Math.min(1, Math.max(roomy, 5 * threshold)) : 1;
}

/** One reading: its value as a bar, its threshold as a tick, its interval, and the earlier value as a ring. */
export function gauge(reading) {
  const { value, unit, threshold, margin, earlier } = reading;
  const before = earlier?.change == null ? null : earlier.value;
  const x = scale(extent(reading, before));
  const tone = reading.weak ? "bad" : threshold === null ? null : "accent";
  const label = `${amount(value, unit)}${threshold === null ? "" : `, should be ${limit(reading)}`}`;
  return svg(
    "svg.gauge",
    { role: "img", "aria-label": label, "data-tone": tone, height: 20 },
    svg("rect.track", { y: 5, width: "100%", height: 10, rx: 3 }),
    svg("rect.value", { y: 5, width: x(value), height: 10, rx: 3 }),
    margin !== null && svg("line.margin", { x1: x(value - margin), x2: x(value + margin), y1: 10, y2: 10 }),
    threshold !== null && svg("line.threshold", { x1: x(threshold), x2: x(threshold), y1: 1, y2: 19 }),
    before !== null && svg("circle.before", { cx: x(before), cy: 10, r: 4 }),
  );
}

/** One reading under the three conditions, with B's lead over each of the others. */
export function conditionBars({ conditions, unit, better }) {
  const names = Object.keys(CONDITIONS);
  const x = scale(unit === "share" ? 1 : Math.max(1, ...names.map((name) => conditions[name] ?? 0)), REACH);
  const figure = (name) => (conditions[name] === null ? "not measured" : amount(conditions[name], unit));
  const rows = names.map((name, n) => {
    const [y, end] = [n * ROW + 2, x(conditions[name] ?? 0)];
    return svg(
      "g",
      { "data-condition": name },
      svg("text.name", { x: -8, y: y + BAR - 2 }, name.toUpperCase()),
      svg("rect", { y, width: end, height: BAR, rx: 2 }),
      svg("text", { x: end, dx: 6, y: y + BAR - 2 }, figure(name)),
    );
  });
  const label = names.map((name) => `${CONDITIONS[name]}: ${figure(name)}`).join(". ");
  const height = names.length * ROW;
  const leads = ["a", "c"].map((name) => {
    const key = `b_minus_${name}`;
    if (conditions[key] === null) return null;
    const noise = conditions[key] !== 0 && conditions.within_noise.includes(key);
    const judged = better && conditions[key] !== 0 && !noise;
    const tone = judged ? (conditions[key] > 0 === (better === "higher") ? "good" : "bad") : null;
    const lead = h("b", { "data-tone": tone }, difference(conditions[key], unit));
    return h("li", null, `B − ${name.toUpperCase()} `, lead, noise && " within noise");
  });
  return [
    svg("svg.conditions", { role: "img", "aria-label": label, height }, svg("line.axis", { y2: height }), rows),
    h("ul.leads", null, leads),
  ];
}
