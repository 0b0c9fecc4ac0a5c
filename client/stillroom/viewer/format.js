// Numbers, times and names as people read them.

import { h } from "./dom.js";

const formatter = (options) => {
  const format = new Intl.DateTimeFormat("en-GB", options);
  return (moment) => format.format(new Date(moment));
};
const DATE = { day: "numeric", month: "short", year: "numeric" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };

export const day = formatter(DATE);
export const longDay = formatter({ ...DATE, weekday: "long", month: "long" });
export const month = formatter({ month: "short", year: "numeric" });
export const clock = formatter(CLOCK);
export const seconds = formatter({ ...CLOCK, second: "2-digit" });
export const moment = formatter({ ...DATE, ...CLOCK });

export const time = (iso, format = moment) => h("time", { datetime: iso, title: moment(iso) }, format(iso));
export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const spaced = (name) => String(name).replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const shortId = (id) => (/^[\da-f-]{20,}$/.test(id) ? id.slice(0, 8) : id);

export function clipped(text, most) {
  const characters = [...text];
  return characters.length > most
    ? `${characters
        .slice(0, most - 1)
        .join("")
        .trimEnd()}…`
    : text;
}

/** Captured terminal output keeps its colour codes, which mean nothing here. */
export const plain = (text) => text.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, "");

export function duration(s) {
  if (s < 90) return `${Math.round(s)} s`;
  if (s < 5400) return `${Math.round(s / 60)} min`;
  return s < 172800 ? `${Math.round(s / 3600)} h` : `${Math.round(s / 86400)} days`;
}

export function relative(iso) {
  const s = (new Date(iso) - Date.now()) / 1000;
  if (Math.abs(s) < 90) return s > 0 ? "in a moment" : "just now";
  return s > 0 ? `in ${duration(s)}` : `${duration(-s)} ago`;
}

/** A moment's local date, as a date field holds it. */
export function dateValue(when) {
  const date = new Date(when);
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 10);
}

/** When a local date begins, or one `later` days on. Null if it is no date. */
export function startOf(value, later = 0) {
  const date = new Date(`${value}T00:00`);
  date.setDate(date.getDate() + later);
  return date.toJSON();
}
