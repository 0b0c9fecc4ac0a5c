// Placing nodes. Within an island, links pull and nodes push; then the islands are packed side by side.
// The same graph always comes out the same.

const ROUNDS = 200;
const LINK = 62;
const PUSH = 130;
const LONGEST_STEP = 30;
// Labels are wider than they are high.
const STRETCH = 1.75;
const STRAIT = 10;

/** Set `x` and `y` on nodes that have a `width` and a `height`. Links are pairs of nodes, and `aspect` is the canvas's. */
export function layOut(boxes, pairs, aspect) {
  // Bodies of one plain shape, which keep the inner loops fast.
  const bodies = new Map(boxes.map((box) => [box, { x: 0, y: 0, dx: 0, dy: 0, width: box.width, height: box.height }]));
  arrange(
    [...bodies.values()],
    pairs.map((pair) => pair.map((box) => bodies.get(box))),
    aspect,
  );
  for (const [box, { x, y }] of bodies) Object.assign(box, { x, y });
}

function arrange(nodes, links, aspect) {
  const shores = [];
  for (const island of islands(nodes, links)) {
    const own = links.filter(([a]) => island.includes(a));
    relax(island, own);
    turnLevel(island);
    for (const node of island) node.x *= STRETCH;
    for (let round = 0; round < ROUNDS / 2; round++) eachPair(island, separate);
    shores.push(moor(island, shores, aspect));
  }
}

/** Return the connected parts, largest first, each spread as a tree around its hub so that few links cross. */
function islands(nodes, links) {
  const neighbours = new Map(nodes.map((node) => [node, new Set()]));
  for (const [a, b] of links) {
    neighbours.get(a).add(b);
    neighbours.get(b).add(a);
  }
  const children = new Map();
  const found = [];
  for (const hub of nodes.toSorted((a, b) => neighbours.get(b).size - neighbours.get(a).size)) {
    if (children.has(hub)) continue;
    const island = new Set([hub]);
    for (const node of island) {
      children.set(
        node,
        [...neighbours.get(node)].filter((other) => !island.has(other)),
      );
      for (const child of children.get(node)) island.add(child);
    }
    spread(hub, children, 0, 0, 2 * Math.PI);
    found.push([...island]);
  }
  return found.sort((a, b) => b.length - a.length);
}

function spread(node, children, depth, from, arc) {
  const leaves = (root) => children.get(root).reduce((total, child) => total + leaves(child), 0) || 1;
  node.x = depth * LINK * Math.cos(from + arc / 2);
  node.y = depth * LINK * Math.sin(from + arc / 2);
  const each = arc / leaves(node);
  for (const child of children.get(node)) {
    spread(child, children, depth + 1, from, each * leaves(child));
    from += each * leaves(child);
  }
}

function relax(nodes, links) {
  for (let round = 0; round < ROUNDS; round++) {
    for (const node of nodes) [node.dx, node.dy] = [0, 0];
    eachPair(nodes, (a, b) => attract(a, b, -PUSH / Math.max(100, (a.x - b.x) ** 2 + (a.y - b.y) ** 2)));
    for (const [a, b] of links) attract(a, b, 0.4 * (1 - LINK / (Math.hypot(a.x - b.x, a.y - b.y) || LINK)));
    for (const node of nodes) {
      const share = (1 - round / ROUNDS) * Math.min(0.5, LONGEST_STEP / (Math.hypot(node.dx, node.dy) || 1));
      node.x += node.dx * share;
      node.y += node.dy * share;
    }
  }
}

/** Centre an island and turn it so that its longest axis is level. */
function turnLevel(nodes) {
  const mean = (value) => nodes.reduce((total, node) => total + value(node), 0) / nodes.length;
  const [x, y] = [mean((node) => node.x), mean((node) => node.y)];
  for (const node of nodes) [node.x, node.y] = [node.x - x, node.y - y];
  const angle =
    Math.atan2(
      2 * mean((node) => node.x * node.y),
      mean((node) => node.x ** 2 - node.y ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  for (const node of nodes) [node.x, node.y] = [node.x * cos + node.y * sin, node.y * cos - node.x * sin];
}

/** Move an island to the free place that lets the whole be drawn largest, and return its box. */
function moor(island, shores, aspect) {
  const box = bounds(island);
  const beside = (shore, axis, size) =>
    [-1, 1].map((side) => shore[axis] + side * ((shore[size] + box[size]) / 2 + STRAIT));
  const flush = (shore, axis, size) => [-1, 0, 1].map((side) => shore[axis] + (side * (shore[size] - box[size])) / 2);
  const grid = (xs, ys) => xs.flatMap((x) => ys.map((y) => ({ ...box, x, y })));
  const places = shores.flatMap((shore) => [
    ...grid(beside(shore, "x", "width"), flush(shore, "y", "height")),
    ...grid(flush(shore, "x", "width"), beside(shore, "y", "height")),
  ]);
  const taken = bounds(shores);
  function cost(place) {
    const whole = bounds([taken, place]);
    return Math.max(whole.width / aspect, whole.height) + 0.05 * Math.hypot(place.x - taken.x, place.y - taken.y);
  }
  const free = places.filter((place) =>
    shores.every((shore) => Math.min(overlapAcross(place, shore), overlapDown(place, shore)) < 1 - STRAIT),
  );
  const best = free.reduce((a, b) => (cost(b) < cost(a) ? b : a), free[0] ?? box);
  for (const node of island) [node.x, node.y] = [node.x + best.x - box.x, node.y + best.y - box.y];
  return best;
}

/** The box around boxes, each given by its middle and its size. */
export function bounds(boxes) {
  const edge = (axis, size, side) => side * Math.max(...boxes.map((box) => side * box[axis] + box[size] / 2));
  const [left, right] = [edge("x", "width", -1), edge("x", "width", 1)];
  const [top, bottom] = [edge("y", "height", -1), edge("y", "height", 1)];
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top };
}

const overlapAcross = (a, b) => (a.width + b.width) / 2 - Math.abs(a.x - b.x);
const overlapDown = (a, b) => (a.height + b.height) / 2 - Math.abs(a.y - b.y);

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

function separate(a, b) {
  const down = overlapDown(a, b);
  if (down <= 0) return;
  const across = overlapAcross(a, b);
  if (across <= 0) return;
  const [axis, depth] = across < down * STRETCH ? ["x", across] : ["y", down];
  const step = (a[axis] < b[axis] ? -depth : depth) / 2;
  a[axis] += step;
  b[axis] -= step;
}
