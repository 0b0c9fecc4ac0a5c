// One run of `diagnose`, laid out: the nine verdicts, the three conditions, and every reading.

import { h } from "../dom.js";
import { capital, counted, number, time } from "../format.js";
import { CONDITIONS, amount, conditionBars, difference, gauge, limit } from "./gauges.js";
import { icon } from "./icons.js";
import { badge, warnings, withCode } from "./widgets.js";

const TONES = { good: "good", weak: "bad" };
const SYMBOLS = { good: "check", weak: "warning", "not measurable": "skip" };
const CHANGES = { better: "good", worse: "bad" };

export function scorecard(card) {
  const sections = card.categories.map(section);
  const earlier = card.compared_with;
  const obstacles = (earlier?.differences ?? []).map((text) => `not comparable in full: ${text}`);
  return [
    h(
      "p.muted",
      null,
      [`${counted(card.drawers, "drawer")} in ${card.wing ?? "all wings"}, measured `, time(card.measured_at), ". "],
      earlier && ["Compared with ", time(earlier.measured_at), `, at ${counted(earlier.drawers, "drawer")}. `],
      card.questions.note,
    ),
    warnings([...card.warnings, ...obstacles]),
    h(
      "ul.verdicts",
      { "aria-label": "Verdicts" },
      card.categories.map((category, n) => verdict(category, sections[n])),
    ),
    structure(card.categories),
    h("h2.label", null, "Readings"),
    h(
      "p.muted",
      null,
      `Each bar has its own scale. A tick is the threshold, and a thin line the 95% interval.${earlier ? " A ring is the earlier value." : ""}`,
    ),
    sections,
  ];
}

function verdict({ title, status, readings }, target) {
  function onclick() {
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  }
  const taken = readings.filter((reading) => reading.value !== null).length;
  const extent = status === "good" && taken < readings.length ? `, on ${taken} of ${readings.length} readings` : "";
  const words = h("span", null, h("b", null, title), h("small", null, capital(status) + extent));
  return h("li", null, h("button", { "data-tone": TONES[status], onclick }, icon(SYMBOLS[status]), words));
}

function structure(categories) {
  const rows = categories.flatMap(({ title, readings }) =>
    readings
      .filter((reading) => reading.conditions)
      .map((reading) =>
        h("li", null, h("p", null, h("b", null, title), h("span.muted", null, reading.label)), conditionBars(reading)),
      ),
  );
  if (!rows.length) return null;
  const legend = Object.entries(CONDITIONS).map(([name, meaning]) =>
    h("span", { "data-condition": name }, h("span.dot"), `${name.toUpperCase()}: ${meaning}`),
  );
  return [
    h("h2.label", null, "Does the structure earn its place?"),
    h("figure.card.structure", null, h("figcaption", null, legend), h("ul", { "aria-label": "Conditions" }, rows)),
  ];
}

function section({ number: nth, title, question, status, reason, readings, examples }) {
  const found = h(
    "ul.examples",
    null,
    examples.map((text) => h("li", null, text)),
  );
  return h(
    "section.card.category",
    { "aria-label": title, tabindex: -1, "data-item": true },
    h(
      "header",
      null,
      h("h2", null, `${nth} ${title}`),
      badge(capital(status), TONES[status]),
      h("p.muted", null, question),
    ),
    reason && !readings.some((reading) => reading.reason === reason) && h("p.muted", null, withCode(capital(reason))),
    h("ul.readings", null, readings.map(row)),
    examples.length > 0 &&
      h("details", { open: status === "weak" }, h("summary", null, counted(examples.length, "example")), found),
  );
}

function row(reading) {
  const { label, value, unit, threshold, earlier, next_step: step } = reading;
  if (value === null) {
    return h(
      "li",
      null,
      h("p", null, label),
      h("p.muted.unmeasured", null, withCode(`Not measurable: ${reading.reason}`)),
    );
  }
  const notes = [threshold !== null && `Should be ${limit(reading)}`, `n = ${number(reading.sample)}`];
  return h(
    "li",
    null,
    h("p", null, label, h("small.muted", null, notes.filter(Boolean).join(" · "))),
    // A bare count has nothing to be drawn against.
    unit === "share" || threshold !== null ? gauge(reading) : h("span"),
    h(
      "p.amount",
      null,
      h("b", { "data-tone": reading.weak ? "bad" : null }, amount(value, unit)),
      earlier && change(earlier, unit),
    ),
    step && h("p.notice", { "data-tone": "bad" }, icon("warning"), h("span", null, withCode(capital(step)))),
  );
}

function change({ value, change: by, verdict: judged }, unit) {
  if (value === null) return h("small", null, "Not measured before");
  const words = by ? `${difference(by, unit)}, ${judged}` : capital(judged);
  return h("small", { "data-tone": CHANGES[judged], title: `It was ${amount(value, unit)}` }, words);
}
