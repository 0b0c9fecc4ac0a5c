"""Reading the log, pausing capture and stopping the worker."""

import os
import time

from stillroom_events.home import Home
from stillroom_events.home.config import Config
from stillroom_events.home.locks import ProcessLock
from stillroom_events.home.pauses import Pauses
from stillroom_events.log.reader import EventReader
from stillroom_events.operations.running import EventPage, Events, Pause, PauseState, Resume, Stop, Stopped

_STOP_S = 6.0


def events(home: Home, request: Events) -> EventPage:
    reader = EventReader(home, request.session, request.hook, request.event)
    events = reader.pick(request.limit, newest=request.tail)
    return EventPage(
        session_id=reader.session_id,
        event_count=reader.matched,
        returned=len(events),
        skipped_lines=reader.skipped_lines,
        events=events,
    )


def pause(home: Home, request: Pause) -> PauseState:
    Pauses(home).pause()
    return PauseState(paused=True)


def resume(home: Home, request: Resume) -> PauseState:
    Pauses(home).resume()
    still = Config(home).flag("paused")
    return PauseState(paused=still, warnings=["the `paused` setting keeps recording paused"] if still else [])


def stop(home: Home, request: Stop) -> Stopped:
    if not os.path.isdir(home.run):
        return Stopped(stopped=False, pid=None)
    # A worker that a hook has just started does not hold its own lock yet.
    deadline = time.monotonic() + _STOP_S
    while ProcessLock(home, "start").holder() and time.monotonic() < deadline:
        time.sleep(0.01)
    pid = ProcessLock(home, "worker").end_holder(_STOP_S)
    # A killed worker leaves its Redis behind.
    ProcessLock(home, "redis").end_holder(_STOP_S)
    ProcessLock(home, "index").end_holder(0)
    return Stopped(stopped=pid is not None, pid=pid)
