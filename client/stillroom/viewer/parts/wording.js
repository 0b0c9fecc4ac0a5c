// Events in plain words. One that is not known here is shown by its name.

import { capital, counted, spaced } from "../format.js";

const REASONS = {
  already_stored: "it was already stored",
  already_read: "it was read before",
  bookkeeping: "it is the host's bookkeeping, not conversation",
  unknown_type: "it is of a type that Stillroom does not know",
  host_boilerplate: "the host wrote it in your name",
  compaction_summary: "it is the host's summary of earlier turns",
  task_notification: "it is the host's notice about a task",
  slash_command: "it is a bare slash command",
  recalled_memory: "it came from the palace in the first place",
  excluded: "the project is excluded",
  paused: "recording was paused",
  empty: "it holds no text",
  not_text: "it is not text",
  unknown_block: "it holds no text",
  malformed: "it is not a JSON object",
  too_deep: "it nests too deeply",
  too_long: "it is over 64 MB",
  no_content: "there was nothing to tell",
  disabled: "it is switched off in the settings",
  mempalace_unavailable: "the worker did not answer in time",
  too_short: "the text was too short to go on",
  not_a_prompt: "it was a slash command, or the host wrote it",
  cooldown: "another reminder came too recently",
  guard_flag: "a hook forced this turn",
  no_match: "nothing in the wing is related to it",
  no_subject: "it had no subject of its own",
  nothing_to_quote: "what matched was no rule, finding or outcome that would add to it",
  below_threshold: "the closest memory was not close enough",
  no_embedding: "the model was not loaded, and the words alone were not close enough",
  already_in_context: "the session already has the best match",
  judge_declined: "the judge said no",
  judge_unavailable: "the judge did not answer in time",
  too_late: "it was ready only after the hook had given up",
  compaction_not_recorded: "a compaction could not be marked",
  fork_not_recorded: "a fork could not be marked",
  fork_unread: "what this forked session already knows had not been read yet",
  hook_error: "the hook met an error",
  no_recap: "the worker did not say what the session had done",
  trivial: "the session did too little",
  unreadable: "a file could not be read",
  left_alone: "the file was left as it is",
  not_scaffolded: "they could not be created",
};
const TRIGGERS = {
  prompt_submit: "on a prompt",
  tool_pre: "before a tool ran",
  tool_failure: "after a command failed",
  orchestrator_complete: "at the end of a turn",
};
const PROBLEMS = {
  capture_failed: "Recording failed",
  job_failed: "A job failed",
  job_dead: "A job was given up",
  call_failed: "A call failed",
  chore_failed: "Background work failed",
  mine_failed: "An import failed",
  redis_unavailable: "Redis was unavailable",
  model_unavailable: "The model was unavailable",
  loan_failed: "An embedder failed",
  judge_failed: "The judge failed",
  worker_replaced: "A stalled worker was replaced",
  redis_repaired: "Redis's file was repaired",
  palace_lost: "The palace's file was missing",
  vectors_not_reused: "An import's vectors could not be used, and are made again",
  briefing_failed: "A briefing failed",
  interject_failed: "A reminder failed",
  coordination_failed: "The coordination files could not be handled",
  index_damaged: "The vector index was damaged",
};

const because = ({ reason }) =>
  reason ? `: ${Object.hasOwn(REASONS, reason) ? REASONS[reason] : spaced(reason)}` : "";
const when = ({ trigger }) => (trigger ? ` ${TRIGGERS[trigger] ?? spaced(trigger)}` : "");
const some = (count, noun) => counted(Number(count?.length ?? count ?? 0), noun);
const fileName = (path) => String(path).split("/").at(-1);

const SENTENCES = {
  drawer_filed: (data) => `Stored in ${data.wing} / ${data.room}`,
  capture_skipped: (data) => `Skipped ${some(data.records ?? 1, "record")}${because(data)}`,
  briefing_assembled: (data) =>
    `Briefed on ${data.project} with ${some(data.memory_ids, "drawer")}, about ${some(data.token_estimate, "token")}`,
  briefing_skipped: (data) => `No briefing${because(data)}`,
  memory_surfaced: (data) => `Reminded of ${some(data.memory_ids, "drawer")}${when(data)}`,
  interject_skipped: (data) => `No reminder${when(data)}${because(data)}`,
  coordination_read: (data) => `Gave the session ${some(data.files_read, "coordination file")}`,
  coordination_scaffolded: (data) => `Created ${some(data.files_created, "coordination file")}`,
  coordination_updated: (data) => `Updated ${some(data.files_updated, "coordination file")}`,
  coordination_skipped: (data) => `Coordination files skipped${because(data)}`,
  curator_skipped: (data) => `The curator did not run${because(data)}`,
  file_mined: (data) => `Imported ${fileName(data.path)}: ${some(data.stored, "record")} stored`,
  transcript_picked_up: (data) => `Picked up the transcript ${fileName(data.path)}`,
  erasure_completed: (data) =>
    `${data.action === "redact" ? "Masked secrets in" : "Erased"} ${some(data.drawers, "drawer")}`,
  garden_progress: (data) => `The garden has read ${data.drawers_scanned} of ${some(data.drawers_total, "drawer")}`,
  garden_completed: (data) =>
    `The garden found ${some(data.clusters_found, "cluster")} in ${some(data.drawers_analyzed, "drawer")}`,
  decay_completed: (data) =>
    `Decay counted ${data.fresh} fresh, ${data.fading} fading and ${data.faded} faded`,
  check_completed: (data) => `The contradiction check left ${some(data.conflicts, "conflict")} open`,
  embedders_changed: (data) => `Now helped by ${some(data.embedders, "embedder")}`,
  tool_called: (data) =>
    `${data.reason ? "A memory tool call failed" : "Called a memory tool"}, ${data.operation ?? "not understood"}${because(data)}`,
  worker_started: (data) => `The worker started, version ${data.version}`,
};

export const INJECTIONS = ["briefing_assembled", "memory_surfaced", "coordination_read"];
export const SKIPS = [
  "capture_skipped",
  "briefing_skipped",
  "interject_skipped",
  "coordination_skipped",
  "curator_skipped",
];

export function sentence({ event, data }) {
  if (Object.hasOwn(SENTENCES, event)) return SENTENCES[event](data ?? {});
  return (Object.hasOwn(PROBLEMS, event) ? PROBLEMS[event] : capital(spaced(event))) + because(data ?? {});
}

export function confidence({ top_score: score, threshold }) {
  if (typeof score !== "number") return null;
  return `confidence ${score.toFixed(2)}${typeof threshold === "number" ? `, needed ${threshold.toFixed(2)}` : ""}`;
}
