// Building elements. A string only ever becomes a text node or an attribute's value.

function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value != null) setAttribute(element, name, value);
  }
  return fill(element, children);
}

function setAttribute(element, name, value) {
  // ARIA spells its booleans out, and HTML's are present or absent.
  if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
  else element.setAttribute(name, value);
}

function make(create, selector, attributes, children) {
  const [tag, ...classes] = selector.split(".");
  const element = dress(create(tag), attributes, children);
  if (classes.length) element.classList.add(...classes);
  return element;
}

/** `h("a.quiet", { href }, "text")`. Attributes may also be `onevent` listeners and `--custom` properties. */
export const h = (selector, attributes, ...children) =>
  make((tag) => document.createElement(tag), selector, attributes, children);

export const svg = (selector, attributes, ...children) =>
  make((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, attributes, children);

/** Replace an element's children. Arrays are flattened, and null and booleans are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && typeof child !== "boolean"));
  return element;
}

/** Like `fill`, but leaves the element alone if it would look the same, so that polling never steals the focus. */
export function refill(element, ...children) {
  const fresh = fill(element.cloneNode(), children);
  if (!fresh.isEqualNode(element)) element.replaceChildren(...fresh.childNodes);
}
