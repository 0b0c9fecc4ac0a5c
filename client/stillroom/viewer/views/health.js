// How the worker, its queue, the backfill and upkeep are doing.

import { access, call, poll } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { capital, counted, duration, moment, number, relative, spaced, time } from "../format.js";
import { icon } from "../parts/icons.js";
import { region } from "../parts/region.js";
import { action, heading, toast, warnings } from "../parts/widgets.js";
import { askStatus, worker } from "../watch.js";

const POLL_MS = 2000;
const MOST_JOBS = 50;
const REMEDY = "`stillroom doctor` finds the cause, and `stillroom doctor --fix` repairs what it can.";
const PASSES = {
  garden: "Clusters recent drawers and refreshes summaries",
  decay: "Lets unused drawers fade",
  check: "Looks for contradictions",
  discover: "Imports agents' histories",
};

function mount(root, lifetime) {
  const page = region(lifetime);
  fill(root, heading("Health", "The worker, its queue and its upkeep."), page.element);
  page.load(async (signal) => {
    const parts = [h("div"), h("ul.tiles"), h("section"), h("section")];
    const progress = backfillProgress();
    async function contents() {
      const status = await askStatus(signal);
      const { jobs } = status.queue.dead ? await call("dead-letters", {}, signal) : { jobs: [] };
      return [[verdict(status), restart()], tiles(status, progress(status)), deadLetters(jobs), upkeep(status.upkeep)];
    }
    async function refresh() {
      // Without an answer nothing is known, least of all that the worker still runs.
      const latest = await contents().catch((error) => [failure(error)]);
      parts.forEach((part, n) => refill(part, latest[n]));
    }
    await refresh();
    poll(refresh, POLL_MS, signal);
    return parts;
  });
  return () => {};
}

/** The worker keeps no total for the backfill, so progress counts from the longest backlog that this page saw. */
function backfillProgress() {
  let peak = { pending: 0 };
  return ({ vectors_pending: pending }) => {
    if (!pending || pending > peak.pending) peak = { pending, at: Date.now() };
    const done = peak.pending - pending;
    return { done, total: peak.pending, left: done && (pending * (Date.now() - peak.at)) / done / 1000 };
  };
}

const verdict = (status) =>
  status.warnings.length
    ? warnings(status.warnings)
    : h("p.notice", { "data-tone": "good" }, icon("check"), "All is well.");

const failure = ({ message }) => warnings(message.includes("`stillroom ") ? [message] : [message, REMEDY]);

const restart = () =>
  worker.restartedAt &&
  warnings([
    `the worker had stopped, and was started again by ${moment(worker.restartedAt)}. An open viewer starts it, so close this tab before \`stillroom stop\`.`,
  ]);

const tile = (label, figure, ...notes) =>
  h("li.card", null, h("h2.label", null, label), h("p.figure", null, figure), notes);
const note = (text) => h("p.muted", null, text);

function tiles({ drawers, wings, queue, worker, paused, vectors_pending: pending }, { done, total, left }) {
  const backend = queue.backend === "redis" ? "Through Redis" : "Through files on disk";
  return [
    tile("Drawers", number(drawers), note(`In ${counted(Object.keys(wings).length, "wing")}`)),
    tile(
      "Queue",
      queue.pending ? counted(queue.pending, "job") : "Empty",
      note(backend),
      queue.pending > 0 && note(`The oldest has waited ${duration(queue.oldest_s)}`),
    ),
    tile(
      "Embedding",
      pending ? `${number(pending)} to go` : "Up to date",
      pending > 0 && h("progress", { value: done, max: total, "aria-label": "Vectors made since this page opened" }),
      note(
        pending
          ? left
            ? `About ${duration(left)} left`
            : "Found by keyword until embedded"
          : "No drawer awaits a vector",
      ),
    ),
    tile("Recording", paused ? "Paused" : "On", note(`Worker ${worker.version}, process ${worker.pid}`)),
  ];
}

const table = (title, columns, rows) => [
  h("h2.label", null, title),
  h(
    "div.card.scrolls",
    { tabindex: 0, role: "group", "aria-label": title },
    h(
      "table.grid",
      null,
      h(
        "thead",
        null,
        h(
          "tr",
          null,
          columns.map((name) => h("th", { scope: "col" }, name)),
        ),
      ),
      h(
        "tbody",
        null,
        rows.map((cells) =>
          h(
            "tr",
            null,
            cells.map((cell) => h("td", null, cell)),
          ),
        ),
      ),
    ),
  ),
];

function deadLetters(jobs) {
  if (!jobs.length) return null;
  const retry = async () => toast(`Put ${counted((await call("retry")).retried, "job")} back on the queue.`);
  const rows = jobs.slice(0, MOST_JOBS).map((job) => [capital(spaced(job.actor)), time(job.failed_at), job.error]);
  return [
    table(`${counted(jobs.length, "job")} failed for good`, ["Job", "Failed", "Error"], rows),
    !access.readOnly && action("button.more", {}, "Retry all", retry),
  ];
}

function upkeep(passes) {
  const rows = Object.entries(passes).map(([name, pass]) => [
    [h("b", null, capital(name)), note(PASSES[name])],
    h("span", { title: pass.schedule }, pass.in_words),
    pass.last_run ? time(pass.last_run, relative) : "Not yet",
    pass.next_run ? time(pass.next_run, relative) : "Never",
  ]);
  return table("Upkeep", ["Job", "Schedule", "Last run", "Next run"], rows);
}

export default { name: "health", title: "Health", icon: "health", mount };
