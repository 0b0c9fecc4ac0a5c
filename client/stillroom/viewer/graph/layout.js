// Placing nodes: links pull, nodes push, and no label covers another. The same graph always comes out the same.

import { forceLink, forceManyBody, forceSimulation, forceX, forceY } from "./d3-force.js";

const ROUNDS = 300;
const SEPARATIONS = 100;
const LINK = 70;
const PUSH = 400;
const GRAVITY = 0.1;
// Labels are wider than they are high, so the drawing is widened by this much.
const STRETCH = 1.75;

/** Set `x` and `y` on nodes that have a `width` and a `height`. Links are pairs of nodes, and `aspect` is the canvas's. */
export function layOut(nodes, pairs, aspect) {
  const links = pairs.filter(([a, b]) => a !== b).map(([source, target]) => ({ source, target }));
  forceSimulation(nodes)
    .stop()
    .force("links", forceLink(links).distance(LINK))
    .force("push", forceManyBody().strength(-PUSH))
    .force("across", forceX().strength((GRAVITY * STRETCH) / aspect))
    .force("down", forceY().strength(GRAVITY))
    .tick(ROUNDS);
  for (const node of nodes) node.x *= STRETCH;
  for (let round = 0; round < SEPARATIONS; round++) {
    for (let i = 0; i < nodes.length; i++) for (let j = 0; j < i; j++) separate(nodes[i], nodes[j]);
  }
}

/** d3 keeps only circles apart, and circles around labels would make the drawing much larger. */
function separate(a, b) {
  const across = (a.width + b.width) / 2 - Math.abs(a.x - b.x);
  const down = (a.height + b.height) / 2 - Math.abs(a.y - b.y);
  if (across <= 0 || down <= 0) return;
  const [axis, depth] = across < down * STRETCH ? ["x", across] : ["y", down];
  const step = (a[axis] < b[axis] ? -depth : depth) / 2;
  a[axis] += step;
  b[axis] -= step;
}
