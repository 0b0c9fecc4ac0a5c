// The form that asks for the key.

import { keepKey } from "../api.js";
import { h } from "../dom.js";
import { field, withCode } from "./widgets.js";

export function gate(problem, enter) {
  const key = h("input", { type: "password", required: true, autocomplete: "off" });
  function onsubmit(event) {
    event.preventDefault();
    keepKey(key.value.trim());
    enter();
  }
  return h(
    "main.gate",
    null,
    h(
      "form.card",
      { onsubmit },
      h("img", { src: "/viewer/icon.svg", alt: "", width: 44, height: 44 }),
      h("h1", null, "Stillroom"),
      h("p", null, withCode("This palace needs its key. `stillroom ui` opens it with the key filled in.")),
      field("API key", key),
      problem && h("p.problem", { role: "alert" }, problem),
      h("button.primary", null, "Open the palace"),
    ),
  );
}
