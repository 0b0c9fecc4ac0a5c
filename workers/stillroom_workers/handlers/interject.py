"""The handler that decides whether a session is reminded of something."""

import time

from stillroom_events.channel import HOOK_WAITS_S
from stillroom_events.operations.recall import INTERJECT, Interject, Reminder
from stillroom_events.pauses import Pauses
from stillroom_palace.entries import Content, storable
from stillroom_palace.interject import by_name, by_topic
from stillroom_palace.interject.memories import InContext, Recollection, reminder_text
from stillroom_palace.sources.claude_code_wording import user_text
from stillroom_palace.store import forks
from stillroom_palace.store.filing import is_forgotten_prompt
from stillroom_workers import contexts
from stillroom_workers.contexts import Context
from stillroom_workers.handlers.call import Call, handles

_MODEL_LOAD_S = 0.3


@handles(INTERJECT)
def interject(call: Call, request: Interject) -> Reminder:
    worker, deadline = call.worker, time.monotonic() + HOOK_WAITS_S
    worker.model.ready(_MODEL_LOAD_S if request.session else 12)
    with worker.foreground.reading(), call.context(request.session) as context:
        reminder = _decide(call, request, context)
        if reminder.text and request.session and time.monotonic() > deadline:
            reminder.text, reminder.memory_ids, reminder.reason = "", [], "too_late"
        if reminder.text:
            context.shown += reminder.memory_ids
            worker.uses.note(reminder.memory_ids if request.session else [])
            context.cooldown = call.settings.interject_cooldown_turns
    reminder.warnings += worker.model.warnings()
    if request.session and call.settings.emits("interject"):
        paused = call.settings.paused or Pauses(worker.home).active
        prompt = storable(request.text)
        with worker.palace.database.reading() as db:
            forgotten = is_forgotten_prompt(db, request.session, prompt)
        worker.events.emit(
            "interject",
            "memory_surfaced" if reminder.text else "interject_skipped",
            request.session,
            ok=bool(reminder.text),
            text=None if paused or forgotten else prompt,
            trigger=request.trigger,
            threshold=call.settings.interject_threshold,
            **reminder.model_dump(exclude={"text", "warnings"}, exclude_none=True),
        )
    return reminder


def _decide(call: Call, request: Interject, context: Context) -> Reminder:
    if request.trigger == "prompt_submit":
        said = user_text(request.text)
        if not isinstance(said, Content) or said.role != "user":
            return Reminder(reason="not_a_prompt")
    if context.cooldown:
        # Where prompts are no trigger none arrives, so anything else counts.
        context.cooldown -= request.trigger == "prompt_submit" or not call.settings.interject_on_prompt
        return Reminder(reason="cooldown")
    if (wing := request.wing or call.wing(request.project)) is None:
        return Reminder(reason="no_match")
    palace, settings, embedder = call.worker.palace, call.settings, call.worker.model.ready()
    if (known := _in_context(call, request.session, context)) is None:
        return Reminder(reason="fork_unread")
    if request.trigger == "tool_pre":
        found = by_name.recollect(palace, wing, request.text, known, settings.interject_max_chars)
    else:
        found = by_topic.recollect(palace, wing, request.text, known, settings.interject_max_chars, embedder)
    if found is None:
        return Reminder(reason="no_match")
    reminder = Reminder(top_score=round(found.confidence, 3), candidate_ids=found.candidate_ids)
    reminder.reason = _objection(call, request, found, reminder)
    if reminder.reason == "below_threshold" and embedder is None and request.trigger != "tool_pre":
        reminder.reason = "no_embedding"
    if reminder.reason is None:
        reminder.text = reminder_text(found.memories)
        reminder.memory_ids = [memory.drawer_id for memory in found.memories]
    return reminder


def _in_context(call: Call, session_id: str | None, context: Context) -> InContext | None:
    """Return None for a fork whose transcript has yet to show what it copied."""
    marks = context.marks
    with call.worker.palace.database.reading() as db:
        if marks.forked_at > marks.compacted_at and not forks.is_read(db, session_id, marks.forked_at):
            return None
        inherited = forks.inherited(db, session_id, marks.compacted_at)
    contexts.inherit(call.worker.home, context, (stretch.session_id for stretch in inherited))
    return InContext(session_id, marks.compacted_at, context.shown, inherited)


def _objection(call: Call, request: Interject, found: Recollection, reminder: Reminder) -> str | None:
    shortfall, judge = call.settings.interject_threshold - found.confidence, call.worker.judge
    if shortfall > (call.settings.interject_uncertain_band if judge else 0):
        return "below_threshold"
    if not found.memories:
        return "already_in_context"
    if shortfall <= 0 or judge is None:
        return None
    reminder.judge_used = True
    verdict = judge.approves(
        storable(request.text)[:2000], "\n".join(memory.text for memory in found.memories)
    )
    return {True: None, False: "judge_declined", None: "judge_unavailable"}[verdict]
