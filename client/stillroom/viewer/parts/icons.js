import { svg } from "../dom.js";

const PATHS = {
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5 20 20",
  wings: "M4 4h16v16H4zM4 12h16M10 8h4M10 16h4",
  timeline: "M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17zM12 7.5V12l3 2",
  sessions: "M4 5h16v11H10l-4 4v-4H4zM8 9h8M8 12.5h5",
  history: "M12 8.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM12 3v5.5M12 15.5V21",
  lessons: "M9 17v-2.2a6 6 0 1 1 6 0V17zM10 20.5h4",
  graph:
    "M6 4a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM18 7a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM10 15.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM8.5 7l7 2M7 9l2.2 6.5M16.3 11.5l-4.6 4.6",
  events: "M3 12h4l3-7 4 14 3-7h4",
  briefing: "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
  health: "M12 20S4 15 4 9.5A4.3 4.3 0 0 1 12 7a4.3 4.3 0 0 1 8 2.5C20 15 12 20 12 20z",
  diagnose: "M4 4v16h16M4 8h9M4 12h14M4 16h6",
  pin: "M9 4h6l-.5 6 3 4h-11l3-4zM12 14v7",
  up: "M4 11h4v9H4zM8 11l4-7c2 0 2.5 1.5 2 3l-.6 3H20l-2 10H8",
  down: "M4 13h4V4H4zM8 13l4 7c2 0 2.5-1.5 2-3l-.6-3H20L18 4H8",
  erase: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  close: "M6 6l12 12M18 6 6 18",
  theme: "M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17zM12 3.5v17M12 9l4.5-4M12 14l7.5-6M12 19l8.3-7",
  keyboard: "M3 6h18v12H3zM7 10h.1M11 10h.1M15 10h2M7 14h10",
  warning: "M12 4 21 20H3zM12 10v4.5M12 17.2v.1",
  check: "M5 12.5l4.5 4.5L19 7.5",
  skip: "M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17zM6 6l12 12",
  inject: "M3 12h12M11 8l4 4-4 4M15 4h5v16h-5",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
