// The pages, in the sidebar's order. The first is the one that opens by default.
//
// A view is `{ name, title, icon, mount }`. `mount(root, signal)` builds it and returns `update(params)`, which is
// called at once and whenever the address changes. `signal` aborts when the user leaves.

import briefing from "./briefing.js";
import diagnose from "./diagnose.js";
import events from "./events.js";
import graph from "./graph.js";
import health from "./health.js";
import history from "./history.js";
import lessons from "./lessons.js";
import search from "./search.js";
import sessions from "./sessions.js";
import timeline from "./timeline.js";
import wings from "./wings.js";

export const VIEWS = [search, wings, timeline, sessions, history, lessons, graph, events, briefing, health, diagnose];
