// Panning and zooming a drawing, by pointer, wheel or button.

const MARGIN = 16;
// Labels hang below their nodes.
const LABEL_DROP = 14;
const DRAG_PX = 4;
const READABLE_SCALE = 0.75;
// Below this a small graph would be blown up to fill the canvas.
const SMALLEST = { width: 900, height: 400 };

export function camera(canvas, nodes) {
  const whole = bounds(nodes);
  const width = Math.max(whole.width + 2 * MARGIN, Math.min(SMALLEST.width, innerWidth));
  const height = Math.max(whole.height + 2 * MARGIN, SMALLEST.height);
  let view;

  function look(x, y, zoom) {
    view = { x, y, zoom };
    canvas.setAttribute(
      "viewBox",
      [x - width / zoom / 2, y - height / zoom / 2, width / zoom, height / zoom].join(" "),
    );
  }
  const fit = () => look(whole.x, whole.y + LABEL_DROP, 1);

  function zoomBy(factor, about = view) {
    const zoom = Math.min(12, Math.max(0.5, view.zoom * factor));
    const kept = view.zoom / zoom;
    look(about.x + (view.x - about.x) * kept, about.y + (view.y - about.y) * kept, zoom);
  }

  /** Where the whole would be too small to read, start near one node. */
  function closeIn(node) {
    const zoom = (READABLE_SCALE * width) / innerWidth;
    if (zoom > 1) look(node.x, node.y, zoom);
  }

  function bringIntoView(node) {
    const outside =
      Math.abs(node.x - view.x) > width / view.zoom / 2 || Math.abs(node.y - view.y) > height / view.zoom / 2;
    if (outside) look(node.x, node.y, view.zoom);
  }

  const pointAt = (event) =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(canvas.getScreenCTM().inverse());
  let grip = null;
  canvas.addEventListener("pointerdown", (event) => (grip = { point: pointAt(event), event }));
  canvas.addEventListener("pointermove", (event) => {
    if (!grip || !event.buttons) return void (grip = null);
    const moved = Math.hypot(event.clientX - grip.event.clientX, event.clientY - grip.event.clientY);
    if (moved < DRAG_PX && !canvas.hasPointerCapture(event.pointerId)) return;
    // Capturing also keeps the end of a drag from counting as a click on a node.
    canvas.setPointerCapture(event.pointerId);
    const point = pointAt(event);
    look(view.x + grip.point.x - point.x, view.y + grip.point.y - point.y, view.zoom);
  });
  // A plain wheel goes on scrolling the page. A pinch arrives with Ctrl held.
  canvas.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoomBy(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 120), pointAt(event));
    },
    { passive: false },
  );

  fit();
  return { fit, zoomBy, closeIn, bringIntoView };
}

/** The box around boxes, each given by its middle and its size. */
function bounds(boxes) {
  const edge = (axis, size, side) => side * Math.max(...boxes.map((box) => side * box[axis] + box[size] / 2));
  const [left, right] = [edge("x", "width", -1), edge("x", "width", 1)];
  const [top, bottom] = [edge("y", "height", -1), edge("y", "height", 1)];
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top };
}
