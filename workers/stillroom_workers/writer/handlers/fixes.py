"""The handler that brings an error its earlier fix."""

from stillroom_events.operations.fixes import KNOWN_FIX, FixFound, KnownFix
from stillroom_palace.model.host_wording import without_wrappers
from stillroom_palace.recall.reminders import fixes
from stillroom_workers.writer.handlers.call import Call, handles


@handles(KNOWN_FIX)
def known_fix(call: Call, request: KnownFix) -> FixFound:
    request = request.model_copy(update={"error": without_wrappers(request.error)})
    with call.foreground.reading():
        found = fixes.known(
            call.palace, request, call.project(request.project), call.context(request.session)
        )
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
