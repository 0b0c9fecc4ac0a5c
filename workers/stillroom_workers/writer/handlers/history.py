"""Handlers that tell the record as tasks."""

from stillroom_events.errors import NotFound, StillroomError
from stillroom_events.operations.history import HISTORY, SHOW, History, Show, Shown, Story
from stillroom_palace.recall.history import finding, sessions
from stillroom_workers.writer.handlers.call import Call, handles

_NO_WING = "this folder is in no known project; give `wing`, or run it in the project"


@handles(HISTORY)
def history(call: Call, request: History) -> Story:
    if "\0" in request.target:
        raise StillroomError("no path or commit has a null character in it")
    if not (wing := request.wing or call.wing(request.project)):
        raise NotFound(_NO_WING)
    with call.foreground.reading(), call.palace.database.reading() as db:
        story = finding.history(db, wing, call.project(request.project), request)
    story.warnings += call.unknown(request.wing)
    return story


@handles(SHOW)
def show(call: Call, request: Show) -> Shown:
    wing = request.wing or call.wing(request.project)
    with call.foreground.reading(), call.palace.database.reading() as db:
        if request.session:
            return sessions.read(db, request.session, request, request.wing)
        # An agent keeps to its own project, even one with no memory yet.
        every_wing = [] if call.envelope.agent else list(call.palace.catalog.wing_sizes())
        shown = sessions.recent(db, [wing] if wing else every_wing, wing, request)
    shown.warnings += call.unknown(request.wing)
    return shown
