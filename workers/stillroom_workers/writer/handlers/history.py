"""Handlers that tell the record as tasks."""

from stillroom_events.operations.history import HISTORY, SHOW, History, Show, Shown, Story
from stillroom_workers.writer.handlers.call import Call, handles


@handles(HISTORY)
def history(call: Call, request: History) -> Story:
    return Story(wing=call.wing(request.project), target=request.target, kind="path", tasks=[], more=False)


@handles(SHOW)
def show(call: Call, request: Show) -> Shown:
    return Shown(wing=call.wing(request.project), sessions=[])
