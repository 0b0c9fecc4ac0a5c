// A bar chart of drawers over time. Choosing a bar chooses its last day.

import { h } from "../dom.js";
import { counted, day, sum } from "../format.js";

const MOST_BARS = 90;
const FEWEST_BARS = 30;
const DAY_MS = 86400000;

// Dates are counted as whole days in UTC, where none is shorter than another.
const dayNumber = (date) => Date.parse(date) / DAY_MS;
const dateOf = (number) => new Date(number * DAY_MS).toJSON().slice(0, 10);
const named = (number) => day(`${dateOf(number)}T12:00`);

export function activityChart(days, choose) {
  const counts = Object.entries(days)
    .map(([date, count]) => [dayNumber(date), count])
    .sort((a, b) => a[0] - b[0]);
  if (!counts.length) return null;
  const last = counts.at(-1)[0];
  const span = last - counts[0][0] + 1;
  const width = Math.ceil(span / MOST_BARS);
  const length = Math.max(FEWEST_BARS, Math.ceil(span / width));
  const periods = Array.from({ length }, (_, n) => {
    const end = last - (length - 1 - n) * width;
    const start = end - width + 1;
    return { start, end, size: sum(counts.filter(([at]) => at >= start && at <= end).map(([, count]) => count)) };
  });
  const tallest = Math.max(...periods.map(({ size }) => size));
  const bars = periods.map(({ start, end, size }) => {
    if (!size) return h("span");
    const label = `${width > 1 ? `${named(start)} to ` : ""}${named(end)}: ${counted(size, "drawer")}`;
    const attributes = {
      "aria-label": label,
      title: label,
      tabindex: end === last ? 0 : -1,
      "--share": size / tallest,
    };
    return h("button", { ...attributes, onclick: () => choose(dateOf(end)) });
  });

  function onkeydown(event) {
    const buttons = bars.filter((bar) => bar.matches("button"));
    const next = buttons[buttons.indexOf(event.target) + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (!next) return;
    [event.target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  }
  const unit = width > 1 ? `Drawers in each ${width} days` : "Drawers a day";
  const element = h(
    "figure.card.activity",
    null,
    h("div", { role: "toolbar", "aria-label": unit, onkeydown }, bars),
    h(
      "figcaption",
      null,
      [named(periods[0].start), `${unit}, at most ${tallest.toLocaleString("en")}`, named(last)].map((text) =>
        h("span", null, text),
      ),
    ),
  );
  const mark = (until) => bars.forEach((bar, n) => bar.classList.toggle("later", periods[n].start > dayNumber(until)));
  return { element, mark };
}
