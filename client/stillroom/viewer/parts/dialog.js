import { h } from "../dom.js";

/** Show a modal dialog. Its focus starts on the button that dismisses it. */
export function dialog(title, content, dismissal, ...buttons) {
  const element = h(
    "dialog",
    { "aria-labelledby": "dialog-title", onclose: () => element.remove() },
    h("h2", { id: "dialog-title" }, title),
    content,
    h("footer", null, h("button", { autofocus: true, onclick: () => element.close() }, dismissal), buttons),
  );
  document.body.append(element);
  element.showModal();
  return element;
}
