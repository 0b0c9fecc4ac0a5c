// Small pieces that every view uses.

import { fill, h } from "../dom.js";
import { capital } from "../format.js";
import { icon } from "./icons.js";

export const heading = (title, summary, ...controls) =>
  h(
    "header.heading",
    null,
    h("div", null, h("h1", null, title), h("p", null, summary)),
    h("div.controls", null, controls),
  );

/** The server's messages mark commands with backticks. */
export const withCode = (text) => text.split("`").map((piece, n) => (n % 2 ? h("code", null, piece) : piece));

export const empty = (symbol, title, advice, ...more) =>
  h("div.empty", null, icon(symbol), h("h2", null, title), h("p", null, withCode(advice)), more);

export const emptyPalace = (symbol) =>
  empty(
    symbol,
    "The palace is empty",
    "Connect an agent, and what you say and do with it is kept here, word for word.",
    h("pre", null, "stillroom install claude-code\nstillroom mine ~/.claude/projects"),
  );

export const warnings = (messages) =>
  messages.map((text) => h("p.notice", null, icon("warning"), h("span", null, withCode(capital(text)))));

export const badge = (text, tone) => h("span.badge", { "data-tone": tone }, text);
export const field = (label, control) => h("label.field", null, h("span", null, label), control);

export const iconButton = (symbol, label, onclick) =>
  h("button.plain", { type: "button", "aria-label": label, title: label, onclick }, icon(symbol));

/** Give a select these `[value, label]` options, and keep a chosen value that is not among them. */
export function offer(select, options, chosen = "") {
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
  const same =
    JSON.stringify(all) === JSON.stringify([...select.options].map((option) => [option.value, option.textContent]));
  if (!same)
    fill(
      select,
      all.map(([value, label]) => h("option", { value }, label)),
    );
  select.value = chosen;
  return select;
}

/** A filter in force, which a press lifts. */
export const chip = (text, onclick) =>
  h(
    "button.chip",
    { type: "button", "aria-label": `Remove the filter: ${text}`, onclick },
    h("span", null, text),
    icon("close"),
  );

export function toast(text) {
  const note = h("p.toast", { role: "status", onanimationend: () => note.remove() });
  document.querySelector(".toast")?.remove();
  document.body.append(note);
  // A live region is only announced when its text changes.
  requestAnimationFrame(() => fill(note, text));
}

/** A button that runs `work` once at a time, and says so if it fails. */
export function action(selector, attributes, label, work) {
  const button = h(selector, { type: "button", ...attributes }, label);
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await work(button);
    } catch (error) {
      if (error.name !== "AbortError") toast(capital(error.message));
    } finally {
      button.ariaBusy = null;
    }
  });
  return button;
}

/** A button that lengthens a list. `extend` returns whether there is still more. */
export const more = (label, extend) =>
  action("button.more", { "data-item": true }, label, async (button) => {
    const items = () => [...button.parentElement.querySelectorAll("[data-item]")];
    const known = new Set(items());
    const goesOn = await extend();
    if (!button.isConnected) return;
    items()
      .find((item) => !known.has(item))
      ?.focus({ preventScroll: true });
    if (!goesOn) button.remove();
  });
