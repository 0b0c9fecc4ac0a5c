"""One session's reminders: none repeats what it knows, and none follows another too soon."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from stillroom_events.home.project import current_branch
from stillroom_events.operations.recall import Interject, Reminder
from stillroom_events.settings import Settings
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.model.host_wording import is_users
from stillroom_palace.palace import Palace
from stillroom_palace.recall.reminders.context import Context
from stillroom_palace.recall.reminders.memories import InContext
from stillroom_palace.recall.reminders.policy import Judge, Occasion, remind
from stillroom_palace.store import forks, wings


@dataclass
class Reminders:
    palace: Palace
    settings: Settings
    context: Context
    # What another session has been told, which a fork of it knows too.
    shown_to: Callable[[str], list[str]] = lambda session_id: []

    def answer(
        self,
        request: Interject,
        project: str,
        embedder: Embedder | None,
        judge: Judge | None = None,
        deadline: float = math.inf,
    ) -> Reminder:
        """Decide, and note the outcome in the context. After `deadline` the hook no longer listens."""
        context, settings = self.context, self.settings
        with self.palace.database.reading() as db:
            wing = request.wing or wings.find(db, project)
        known = self._known(request.session, project)
        by_user = request.trigger == "prompt_submit" and is_users(request.text)
        occasion = Occasion(request.trigger, request.text, wing, known, context.cooldown > 0, by_user)
        reminder = remind(self.palace, occasion, settings, embedder, judge)
        if reminder.reason == "cooldown":
            # Where prompts are no trigger none arrives, so anything else counts.
            context.cooldown -= request.trigger == "prompt_submit" or not settings.interject_on_prompt
        if reminder.text and request.session and time.monotonic() > deadline:
            reminder.text, reminder.memory_ids, reminder.reason = "", [], "too_late"
        if reminder.text:
            context.shown += reminder.memory_ids
            context.cooldown = settings.interject_cooldown_turns
        return reminder

    def _known(self, session_id: str | None, project: str) -> InContext | None:
        """Return None for a fork whose transcript has yet to show what it copied."""
        context, marks = self.context, self.context.marks
        with self.palace.database.reading() as db:
            if marks.forked_at > marks.compacted_at and not forks.is_read(db, session_id, marks.forked_at):
                return None
            inherited = forks.inherited(db, session_id, marks.compacted_at)
        # A fork copies briefings and reminders too. Only once: what a parent is told later is not in the fork.
        for stretch in inherited:
            if stretch.session_id not in context.parents:
                context.parents.append(stretch.session_id)
                context.shown[:0] = self.shown_to(stretch.session_id)
        return InContext(session_id, marks.compacted_at, context.shown, inherited, current_branch(project))
