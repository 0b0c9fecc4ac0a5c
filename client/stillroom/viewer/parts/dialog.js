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

/** Let nothing dismiss a dialog during work that cannot be called off. */
export async function holding(element, work) {
  const [dismiss, done] = [element.querySelector("[autofocus]"), new AbortController()];
  dismiss.disabled = true;
  // Chromium lets a second Escape through a refused `cancel` event.
  addEventListener("keydown", (event) => event.key === "Escape" && event.preventDefault(), { signal: done.signal });
  try {
    return await work();
  } finally {
    dismiss.disabled = false;
    done.abort();
  }
}
