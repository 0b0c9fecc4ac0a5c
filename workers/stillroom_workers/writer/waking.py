"""Having the model back, after an idle time, by the moment that a session needs it."""

import time

from stillroom_events import deadlines
from stillroom_events.operations.recall import INTERJECT, WAKE_UP
from stillroom_workers.models.loaded import Models
from stillroom_workers.writer.handlers.call import Call

_SIGN_OF_LIFE_S = 0.5


def before(call: Call, models: Models) -> None:
    envelope = call.envelope
    if envelope.op not in (WAKE_UP.name, INTERJECT.name) or models.wake():
        return
    # A briefing and a tool's reminder use no model.
    if envelope.op == WAKE_UP.name or envelope.arguments.get("trigger") == "tool_pre":
        return
    awake, deadline = False, time.monotonic() + deadlines.COLD_START_S - deadlines.ANSWER_S
    with call.foreground.reading():
        while not awake and time.monotonic() < deadline:
            awake = models.wake(_SIGN_OF_LIFE_S)
            # Each report renews the hook's patience, so the answer still has its whole time.
            call.report({})
