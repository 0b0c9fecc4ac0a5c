"""Bringing an error its earlier fix, once in a session."""

import time
from contextlib import AbstractContextManager

from stillroom_events import deadlines
from stillroom_events.operations.fixes import FixFound, KnownFix
from stillroom_palace.knowledge.fixes import identity
from stillroom_palace.knowledge.graph import activity
from stillroom_palace.knowledge.lessons import reminding
from stillroom_palace.model.entries import storable
from stillroom_palace.palace import Palace
from stillroom_palace.recall.reminders.context import Context
from stillroom_palace.store import wings

_CATCH_UP_S = 0.2


def known(
    palace: Palace, request: KnownFix, project: str, session: AbstractContextManager[Context]
) -> FixFound:
    """`session` is entered only when there is something to tell."""
    # As it would be stored, since that is what earlier errors were identified by.
    error = storable(request.error)
    if not (line := identity.symptom_line(error)):
        return FixFound(reason="too_short")
    with palace.database.reading() as db:
        wing = request.wing or wings.find(db, project)
    if wing is None:
        return FixFound(reason="no_match")
    began = time.monotonic()
    activity.read_until(palace, began + _CATCH_UP_S)
    with palace.database.reading() as db:
        advice = (reminding.for_failure if request.session else reminding.for_typed_error)(db, wing, error)
    if advice is None:
        return FixFound(reason="no_match")
    with session as context:
        if (told := f"fix:{request.agent or ''}:{identity.symptom_key(wing, line).hex()}") in context.shown:
            return FixFound(reason="already_in_context")
        if time.monotonic() < began + deadlines.ANSWER_S:
            context.shown.append(told)
    return FixFound(text=advice.text, memory_ids=list(advice.drawer_ids), step_ids=list(advice.step_ids))
