"""The handler for reminders. The palace decides; this keeps what each session was told, and the events."""

import time
from functools import partial

from stillroom_events import deadlines
from stillroom_events.home.pauses import Pauses
from stillroom_events.operations.recall import INTERJECT, Interject, Reminder
from stillroom_palace.model.entries import storable
from stillroom_palace.recall.reminders.session import Reminders
from stillroom_palace.store.filing import is_forgotten_prompt
from stillroom_workers.models.loaded import LOAD_S, Models
from stillroom_workers.runtime import contexts
from stillroom_workers.writer.handlers.call import Call, handles
from stillroom_workers.writer.upkeep import Uses

_MODEL_LOAD_S = 0.3


@handles(INTERJECT)
def interject(call: Call, request: Interject, models: Models, uses: Uses) -> Reminder:
    deadline = time.monotonic() + deadlines.ANSWER_S
    models.embedding.ready(_MODEL_LOAD_S if request.session else LOAD_S)
    with call.foreground.reading(), call.context(request.session) as context:
        shown_to = partial(contexts.shown_to, call.home)
        reminders = Reminders(call.palace, call.settings, context, shown_to)
        judge = models.judge.approves if models.judge else None
        project = call.project(request.project)
        reminder = reminders.answer(request, project, models.embedding.ready(), judge, deadline)
    if reminder.text and request.session:
        uses.note(reminder.memory_ids)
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
            **({"injected": reminder.text} if reminder.text else {}),
        )
    return reminder
