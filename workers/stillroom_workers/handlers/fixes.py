"""The handler that brings an error its earlier fix."""

import time

from stillroom_events.channel import HOOK_WAITS_S
from stillroom_events.operations.fixes import KNOWN_FIX, FixFound, KnownFix
from stillroom_palace.entries import storable
from stillroom_palace.fixes import identity, known
from stillroom_palace.graph import activity
from stillroom_palace.sources.claude_code_wording import without_wrappers
from stillroom_workers.handlers.call import Call, handles

_CATCH_UP_S = 0.2


@handles(KNOWN_FIX)
def known_fix(call: Call, request: KnownFix) -> FixFound:
    # As it would be stored, since that is what earlier errors were identified by.
    error = storable(without_wrappers(request.error))
    with call.worker.foreground.reading():
        found = _recall(call, request, error)
    if request.session and call.settings.emits("interject"):
        call.worker.events.emit(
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
    # Someone who types an error leaves out its exit code.
    lines = identity.error_lines(error) or (
        [] if request.session else identity.error_lines(f"Exit code 1\n{error}")
    )
    wing = request.wing or call.wing(request.project)
    if wing is None or (key := identity.error_key(wing, lines)) is None:
        return FixFound(reason="no_match" if lines else "too_short")
    palace, began = call.worker.palace, time.monotonic()
    while activity.catch_up(palace) and time.monotonic() < began + _CATCH_UP_S:
        pass
    with palace.database.reading() as db:
        if (fix := known.find(db, key)) is None:
            return FixFound(reason="no_match")
        text, memory_ids = known.reminder(db, fix)
    with call.context(request.session) as context:
        if (told := f"fix:{request.agent or ''}:{key.hex()}") in context.shown:
            return FixFound(reason="already_in_context")
        if time.monotonic() < began + HOOK_WAITS_S:
            context.shown.append(told)
    step_ids = [row["drawer_id"] for row in (fix.failure, *fix.steps, fix.success)]
    return FixFound(text=text, memory_ids=memory_ids, step_ids=step_ids)
