// Choosing a date, and marking where a list passes into another day.

import { h } from "../dom.js";
import { dateValue, longDay } from "../format.js";

/** A date field. `choose(value, { replace })` hears only of whole dates, and `show` sets it from the address. */
export function dateInput(choose) {
  let [known, typing] = ["", false];
  function onchange() {
    // A year on its way to 2025 passes through 0002, 0020 and 0202.
    if (!element.validity.valid) return;
    // One stretch of typing is one step of the back button.
    choose((known = element.value), { replace: typing });
    typing = document.activeElement === element;
  }
  const element = h("input", { type: "date", min: "1000-01-01", max: "9999-12-31", onchange });
  element.addEventListener("blur", () => (typing = false));

  function show(value = "") {
    // Setting a field that is being typed in would move its cursor.
    if (value === known) return;
    element.value = known = value;
    typing = false;
  }
  return { element, show };
}

/** Mark an item of a conversation with its day, for `divideDays`. */
export const dated = (iso) => ({ "data-day": dateValue(iso) });

/** Put a divider before the first item of each day. It can be called again when the list has grown. */
export function divideDays(list) {
  for (const old of list.querySelectorAll(":scope > .divider")) old.remove();
  let last;
  for (const item of [...list.children]) {
    const { day } = item.dataset;
    if (day !== last) item.before(h("li.divider", { role: "none" }, h("h3", null, longDay(`${day}T12:00`))));
    last = day;
  }
  return list;
}
