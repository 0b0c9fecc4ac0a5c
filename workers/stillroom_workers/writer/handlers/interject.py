"""The handler for reminders. The palace decides; this keeps what each session was told, and the events."""

import time

from stillroom_events import deadlines
from stillroom_events.home.pauses import Pauses
from stillroom_events.home.project import current_branch
from stillroom_events.operations.recall import INTERJECT, Interject, Reminder
from stillroom_palace.model.entries import storable
from stillroom_palace.recall.reminders.memories import InContext
from stillroom_palace.recall.reminders.policy import Occasion, remind
from stillroom_palace.store import forks
from stillroom_palace.store.filing import is_forgotten_prompt
from stillroom_workers.models.loaded import LOAD_S, Models
from stillroom_workers.runtime import contexts
from stillroom_workers.runtime.contexts import Context
from stillroom_workers.writer.handlers.call import Call, handles
from stillroom_workers.writer.upkeep import Uses

_MODEL_LOAD_S = 0.3


@handles(INTERJECT)
def interject(call: Call, request: Interject, models: Models, uses: Uses) -> Reminder:
    deadline = time.monotonic() + deadlines.ANSWER_S
    models.embedding.ready(_MODEL_LOAD_S if request.session else LOAD_S)
    with call.foreground.reading(), call.context(request.session) as context:
        reminder = _decide(call, request, context, models)
        if reminder.text and request.session and time.monotonic() > deadline:
            reminder.text, reminder.memory_ids, reminder.reason = "", [], "too_late"
        if reminder.text:
            context.shown += reminder.memory_ids
            uses.note(reminder.memory_ids if request.session else [])
            context.cooldown = call.settings.interject_cooldown_turns
    reminder.warnings += models.embedding.warnings()
    if request.session and call.settings.emits("interject"):
        paused = call.settings.paused or Pauses(call.home).active
        prompt = storable(request.text)
        with call.palace.database.reading() as db:
            forgotten = is_forgotten_prompt(db, request.session, prompt)
        call.events.emit(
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


def _decide(call: Call, request: Interject, context: Context, models: Models) -> Reminder:
    occasion = Occasion(
        request.trigger,
        request.text,
        request.wing or call.wing(request.project),
        _in_context(call, request, context),
        cooling_down=context.cooldown > 0,
    )
    judge = models.judge.approves if models.judge else None
    reminder = remind(call.palace, occasion, call.settings, models.embedding.ready(), judge)
    if reminder.reason == "cooldown":
        # Where prompts are no trigger none arrives, so anything else counts.
        context.cooldown -= request.trigger == "prompt_submit" or not call.settings.interject_on_prompt
    return reminder


def _in_context(call: Call, request: Interject, context: Context) -> InContext | None:
    """Return None for a fork whose transcript has yet to show what it copied."""
    marks, session_id = context.marks, request.session
    with call.palace.database.reading() as db:
        if marks.forked_at > marks.compacted_at and not forks.is_read(db, session_id, marks.forked_at):
            return None
        inherited = forks.inherited(db, session_id, marks.compacted_at)
    contexts.inherit(call.home, context, (stretch.session_id for stretch in inherited))
    branch = current_branch(call.project(request.project))
    return InContext(session_id, marks.compacted_at, context.shown, inherited, branch)
