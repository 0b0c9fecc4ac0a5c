"""The handler that brings an error its earlier fix."""

import time

from stillroom_events import deadlines
from stillroom_events.operations.fixes import KNOWN_FIX, FixFound, KnownFix
from stillroom_palace.knowledge.fixes import identity
from stillroom_palace.knowledge.graph import activity
from stillroom_palace.knowledge.lessons import reminding
from stillroom_palace.model.entries import storable
from stillroom_palace.transfer.agents.claude_code_wording import without_wrappers
from stillroom_workers.writer.handlers.call import Call, handles

_CATCH_UP_S = 0.2


@handles(KNOWN_FIX)
def known_fix(call: Call, request: KnownFix) -> FixFound:
    # As it would be stored, since that is what earlier errors were identified by.
    error = storable(without_wrappers(request.error))
    with call.foreground.reading():
        found = _recall(call, request, error)
    if request.session and call.settings.emits("interject"):
        call.events.emit(
            "interject",
            "memory_surfaced" if found.text else "interject_skipped",
            request.session,
            ok=bool(found.text),
            trigger="tool_failure",
            top_score=1.0 if found.text else None,
            judge_used=False,
            **found.model_dump(include={"memory_ids", "reason"}, exclude_none=True),
        )
    return found


def _recall(call: Call, request: KnownFix, error: str) -> FixFound:
    if not (line := identity.symptom_line(error)):
        return FixFound(reason="too_short")
    if (wing := request.wing or call.wing(request.project)) is None:
        return FixFound(reason="no_match")
    palace, began = call.palace, time.monotonic()
    activity.read_until(palace, began + _CATCH_UP_S)
    with palace.database.reading() as db:
        advice = (reminding.for_failure if request.session else reminding.for_typed_error)(db, wing, error)
    if advice is None:
        return FixFound(reason="no_match")
    with call.context(request.session) as context:
        if (told := f"fix:{request.agent or ''}:{identity.symptom_key(wing, line).hex()}") in context.shown:
            return FixFound(reason="already_in_context")
        if time.monotonic() < began + deadlines.ANSWER_S:
            context.shown.append(told)
    return FixFound(text=advice.text, memory_ids=list(advice.drawer_ids), step_ids=list(advice.step_ids))
