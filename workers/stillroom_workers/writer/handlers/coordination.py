"""The handler that tells what a session's end would write."""

from stillroom_events.operations.coordination import RECAP, Recap, Recapped
from stillroom_workers.intake import handoff
from stillroom_workers.writer.handlers.call import Call, handles


@handles(RECAP)
def recap(call: Call, request: Recap) -> Recapped:
    project = call.project(request.project)
    told = call.patiently(
        lambda: handoff.recap(call.palace, call.foreground, request.session, project, request.wing)
    )
    told.warnings += call.unknown(request.wing)
    return told
