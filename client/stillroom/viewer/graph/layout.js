// Placing nodes: links pull, nodes push, and labels are kept apart. The same graph always comes out the same.

const ROUNDS = 260;
const LINK = 105;
const PUSH = 5200;
// Stronger from above and below, since the canvas is wider than it is high.
const GRAVITY = { x: 0.012, y: 0.04 };
const LONGEST_STEP = 40;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Set `x` and `y` on nodes that have a `width` and a `height`. Links are pairs of nodes. */
export function layOut(nodes, links) {
  seed(nodes, links);
  for (let round = 0; round < ROUNDS; round++) {
    const heat = 1 - round / ROUNDS;
    for (const node of nodes) [node.dx, node.dy] = [-node.x * GRAVITY.x, -node.y * GRAVITY.y];
    eachPair(nodes, push);
    for (const [a, b] of links) pull(a, b);
    for (const node of nodes) {
      const share = heat * Math.min(1, LONGEST_STEP / (Math.hypot(node.dx, node.dy) || 1));
      node.x += node.dx * share;
      node.y += node.dy * share;
    }
    if (heat < 0.6) eachPair(nodes, separate);
  }
}

/** Start each node beside a neighbour, hubs first, so that few links begin crossed. */
function seed(nodes, links) {
  const neighbours = new Map(nodes.map((node) => [node, []]));
  for (const [a, b] of links) {
    neighbours.get(a).push(b);
    neighbours.get(b).push(a);
  }
  const placed = new Set();
  function place(node, x, y, heading, arc) {
    Object.assign(node, { x, y });
    const children = [...new Set(neighbours.get(node))].filter((other) => !placed.has(other));
    for (const child of children) placed.add(child);
    children.forEach((child, n) => {
      const angle = heading + arc * ((n + 0.5) / children.length - 0.5);
      place(child, x + LINK * Math.cos(angle), y + LINK * Math.sin(angle), angle, Math.PI);
    });
  }
  let islands = 0;
  for (const node of nodes.toSorted((a, b) => neighbours.get(b).length - neighbours.get(a).length)) {
    if (placed.has(node)) continue;
    placed.add(node);
    const [radius, angle] = [2.5 * LINK * Math.sqrt(islands), GOLDEN_ANGLE * islands++];
    place(node, 1.6 * radius * Math.cos(angle), radius * Math.sin(angle), 0.3, 2 * Math.PI);
  }
}

function eachPair(nodes, act) {
  for (let i = 0; i < nodes.length; i++) for (let j = 0; j < i; j++) act(nodes[i], nodes[j]);
}

function attract(a, b, share) {
  const x = (b.x - a.x) * share;
  const y = (b.y - a.y) * share;
  a.dx += x;
  a.dy += y;
  b.dx -= x;
  b.dy -= y;
}

function push(a, b) {
  const squared = Math.max(100, (a.x - b.x) ** 2 + (a.y - b.y) ** 2);
  attract(a, b, -PUSH / (squared * Math.sqrt(squared)));
}

function pull(a, b) {
  // Labels are wide, so a level link has to be longer than an upright one.
  const length = Math.hypot((a.x - b.x) * 0.65, a.y - b.y) || 1;
  attract(a, b, (0.12 * (length - LINK)) / length);
}

function separate(a, b) {
  const across = (a.width + b.width) / 2 - Math.abs(a.x - b.x);
  const down = (a.height + b.height) / 2 - Math.abs(a.y - b.y);
  if (across <= 0 || down <= 0) return;
  const [axis, overlap] = across < down ? ["x", across] : ["y", down];
  const step = (a[axis] < b[axis] ? -overlap : overlap) / 2;
  a[axis] += step;
  b[axis] -= step;
}
