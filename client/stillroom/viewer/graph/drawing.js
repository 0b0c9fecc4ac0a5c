// The graph as a drawing. It is laid out once, and a change of date only changes how its parts look.

import { h, svg } from "../dom.js";
import { capital, clipped, spaced } from "../format.js";
import { iconButton } from "../parts/widgets.js";
import { camera } from "./camera.js";
import { stateAt } from "./facts.js";
import { layOut } from "./layout.js";

const LABEL_CHARS = 24;
const CHAR_WIDTH = 6.8;
const FEW_LINKS = 16;
const FEW_ALIKE = 4;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function drawing(entities, facts, explore) {
  const nodes = [...entities.values()].map((entity) => measured(entity, facts));
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const links = facts.map((fact) => ({ fact, ends: [byId.get(fact.subject_id), byId.get(fact.object_id)] }));
  const narrow = matchMedia("(width < 46rem)").matches;
  layOut(
    nodes,
    links.map((link) => link.ends),
    narrow ? 1 : 1.9,
  );
  links.forEach((link, n) => {
    const twins = links.slice(0, n).filter((other) => pairOf(other) === pairOf(link)).length;
    link.element = link.ends[0] === link.ends[1] ? loop(link) : edge(link, twins);
    // The others are named when an end is pointed at. Round a hub, the names would cover each other.
    const alike = facts.filter((fact) => fact.predicate === link.fact.predicate).length;
    link.element.classList.toggle("named", links.length <= FEW_LINKS && alike <= FEW_ALIKE);
  });

  function spotlight(node) {
    const near = links.filter((link) => link.ends.includes(node));
    canvas.classList.toggle("spotlit", Boolean(node));
    for (const link of links) link.element.classList.toggle("near", near.includes(link));
    for (const other of nodes)
      other.element.classList.toggle(
        "near",
        near.some((link) => link.ends.includes(other)),
      );
  }
  function makeTabStop(node) {
    for (const other of nodes) other.element.tabIndex = other === node ? 0 : -1;
  }
  function onkeydown(node, event) {
    if (event.key === "Enter" || event.key === " ") explore(node);
    else if (event.key in ARROWS) nearest(node, ARROWS[event.key], nodes.filter(isShown))?.element.focus();
    else return;
    event.preventDefault();
  }
  for (const node of nodes) {
    node.element = dot(node, {
      onclick: () => explore(node),
      onkeydown: (event) => onkeydown(node, event),
      onpointerenter: () => spotlight(node),
      onpointerleave: () => spotlight(null),
    });
  }
  const canvas = svg(
    "svg",
    { role: "group", "aria-label": "The graph. Arrow keys move between entities, and Enter explores one." },
    links.map((link) => link.element),
    nodes.map((node) => node.element),
  );
  const lens = camera(canvas, nodes);
  if (narrow) lens.closeIn(nodes.find((node) => node.central) ?? nodes.toSorted((a, b) => b.radius - a.radius)[0]);
  // On the frame, because Chromium makes any SVG element with a focus listener a tab stop.
  const focus = {
    onfocusin({ target }) {
      const node = nodes.find((node) => node.element === target);
      if (!node) return;
      makeTabStop(node);
      spotlight(node);
      lens.bringIntoView(node);
    },
    onfocusout: () => spotlight(null),
  };
  const zoom = [
    iconButton("plus", "Zoom in", () => lens.zoomBy(1.4)),
    iconButton("minus", "Zoom out", () => lens.zoomBy(1 / 1.4)),
    iconButton("fit", "Fit the graph", lens.fit),
  ];
  const element = h("figure.card.drawing", focus, canvas, h("div.zoom", null, zoom), legend(nodes));

  function showAt(at) {
    for (const link of links) link.element.dataset.state = stateAt(link.fact, at);
    for (const node of nodes) {
      const states = links.filter((link) => link.ends.includes(node)).map((link) => link.element.dataset.state);
      node.element.dataset.state = states.includes("current")
        ? "current"
        : (states.find((state) => state !== "future") ?? "future");
    }
    const shown = nodes.filter(isShown);
    makeTabStop(shown.find((node) => node.central) ?? shown[0]);
  }
  return { element, showAt };
}

const pairOf = ({ ends }) => JSON.stringify(ends.map((node) => node.id).sort());
const isShown = (node) => node.element.dataset.state !== "future";

function measured(entity, facts) {
  const degree = facts.filter((fact) => fact.subject_id === entity.id || fact.object_id === entity.id).length;
  const text = entity.type === "file" ? entity.label.split("/").at(-1) : entity.label.replace(/\s+/g, " ");
  const lines = wrapped(text);
  const radius = Math.min(15, 4.5 + 2 * Math.sqrt(degree));
  const width = Math.max(50, ...lines.map((line) => line.length * CHAR_WIDTH + 14));
  return { ...entity, lines, radius, width, height: 2 * radius + 15 * lines.length + 16 };
}

function wrapped(text) {
  const cut = text.lastIndexOf(" ", LABEL_CHARS);
  if (text.length <= LABEL_CHARS || cut < 6) return [clipped(text, LABEL_CHARS)];
  return [text.slice(0, cut), clipped(text.slice(cut + 1), LABEL_CHARS)];
}

const dot = (node, listeners) =>
  svg(
    node.central ? "g.node.central" : "g.node",
    {
      transform: `translate(${node.x} ${node.y})`,
      role: "button",
      "aria-label": `${node.type}: ${node.label}`,
      "data-type": node.type,
      ...listeners,
    },
    svg("title", null, node.label),
    svg("circle.halo", { r: node.radius + 5 }),
    svg("circle", { r: node.radius }),
    node.lines.map((line, n) => svg("text", { y: node.radius + 15 + 14 * n }, line)),
  );

/** An arrow from subject to object. Further facts between the same two bow outwards. */
function edge({ fact, ends: [a, b] }, twins) {
  const length = Math.hypot(b.x - a.x, b.y - a.y) || 1;
  const bow = Math.ceil(twins / 2) * (twins % 2 ? 36 : -36) * (a.id < b.id ? 1 : -1);
  const bend = { x: (a.x + b.x) / 2 - ((b.y - a.y) / length) * bow, y: (a.y + b.y) / 2 + ((b.x - a.x) / length) * bow };
  const angle = Math.atan2(b.y - bend.y, b.x - bend.x);
  const back = (from, distance, turn = 0) => ({
    x: from.x - distance * Math.cos(angle + turn),
    y: from.y - distance * Math.sin(angle + turn),
  });
  const tip = back(b, b.radius + 3);
  const at = ({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  return svg(
    "g.link",
    { "aria-hidden": true },
    svg("path.shaft", { d: `M${at(a)}Q${at(bend)} ${at(tip)}` }),
    svg("path", { d: `M${at(back(tip, 7, 0.45))}L${at(tip)}L${at(back(tip, 7, -0.45))}` }),
    svg(
      "text",
      { x: (a.x + b.x) / 4 + bend.x / 2, y: (a.y + b.y) / 4 + bend.y / 2 + 3 },
      clipped(spaced(fact.predicate), LABEL_CHARS),
    ),
  );
}

/** A fact about an entity and itself. */
const loop = ({ fact, ends: [node] }) =>
  svg(
    "g.link",
    { "aria-hidden": true },
    svg("path.shaft", { d: `M${node.x} ${node.y}c-26 -34 26 -34 0 0` }),
    svg("text", { x: node.x, y: node.y - 30 }, clipped(spaced(fact.predicate), LABEL_CHARS)),
  );

/** The closest node in a direction, where being off to one side counts as being further away. */
function nearest(from, [x, y], nodes) {
  const ahead = (node) => (node.x - from.x) * x + (node.y - from.y) * y;
  const cost = (node) => ahead(node) + 2 * Math.abs((node.x - from.x) * y - (node.y - from.y) * x);
  return nodes.filter((node) => ahead(node) > 0).sort((a, b) => cost(a) - cost(b))[0];
}

function legend(nodes) {
  const types = [...new Set(nodes.map((node) => node.type))].sort();
  const keys = types.map((type) => h("span", { "data-type": type }, h("span.dot"), capital(type)));
  return h("figcaption", null, keys, h("span", null, h("span.dash"), "Superseded or ended"));
}
