"""Handlers of the operations that run in the caller's process, and so work while the worker is down."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from stillroom.hosts import claude_code, timers
from stillroom.http import keys
from stillroom.local import coordination, demo
from stillroom.local.care import backup, doctor, restore
from stillroom.local.diagnosis import running as diagnosis
from stillroom.local.diagnosis.live_calls import Ask
from stillroom_events import operations
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, remove
from stillroom_events.home.config import Config
from stillroom_events.home.locks import ProcessLock
from stillroom_events.home.pauses import Pauses
from stillroom_events.log.reader import EventReader
from stillroom_events.operations.running import EventPage, Events, Pause, PauseState, Resume, Stop, Stopped
from stillroom_events.operations.setup import Install, Uninstall

_STOP_S = 6.0


def perform(home: Home, name: str, arguments: dict[str, Any], ask: Ask) -> dict[str, Any]:
    """`ask` reaches the worker as the caller would, with its settings and its progress bar."""
    operation = operations.named(name)
    request = operation.parse(arguments)
    result = ASKING[name](home, request, ask) if name in ASKING else HANDLERS[name](home, request)
    return dict(operation.result.model_validate(result).model_dump())


def _events(home: Home, request: Events) -> EventPage:
    reader = EventReader(home, request.session, request.hook, request.event)
    events = reader.pick(request.limit, newest=request.tail)
    return EventPage(
        session_id=request.session,
        event_count=reader.matched,
        returned=len(events),
        skipped_lines=reader.skipped_lines,
        events=events,
    )


def _pause(home: Home, request: Pause) -> PauseState:
    Pauses(home).pause()
    return PauseState(paused=True)


def _resume(home: Home, request: Resume) -> PauseState:
    Pauses(home).resume()
    still = Config(home).flag("paused")
    return PauseState(paused=still, warnings=["the `paused` setting keeps capture paused"] if still else [])


def _stop(home: Home, request: Stop) -> Stopped:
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


def _install(home: Home, request: Install) -> dict[str, Any]:
    if request.host in timers.MANAGERS:
        return timers.install(home, request.host)
    installed = claude_code.install()
    remove(home.unwired)
    return installed


def _uninstall(home: Home, request: Uninstall) -> dict[str, Any]:
    if request.host in timers.MANAGERS:
        homes, removed = [home], timers.uninstall(home, request.host)
    else:
        # The hooks may have been installed for another home than this shell names.
        wiring = claude_code.wiring()
        homes, removed = [home, *map(Home, wiring.homes)], claude_code.uninstall()
        for unwired in homes:
            if wiring.commands:
                unwired.folder()
            _stop_watching(unwired, plugin_stays=wiring.plugin)
    if _still_installed():
        return removed
    stopped = [idle for idle in homes if _stop(idle, Stop()).stopped]
    return {**removed, "stopped": bool(stopped)}


def _stop_watching(home: Home, *, plugin_stays: bool) -> None:
    # Or the worker would go on picking up the sessions that hooks no longer report.
    shutil.rmtree(home.join("watched"), ignore_errors=True)
    with suppress(OSError):  # There may be no home.
        Path(home.uninstalled).touch()
        if not plugin_stays:
            Path(home.unwired).touch()


def _still_installed() -> bool:
    try:
        wiring = claude_code.wiring()
    except StillroomError:
        return True  # Settings that cannot be read may hold hooks.
    return bool(wiring.commands) or wiring.plugin or timers.any_installed()


HANDLERS: dict[str, Callable[[Home, Any], object]] = {
    "backup": backup.back_up,
    "demo": lambda home, request: demo.run(),
    "doctor": doctor.doctor,
    "events": _events,
    "init": lambda home, request: coordination.init(home, request.project, quote=request.quote),
    "install": _install,
    "key-add": keys.add,
    "key-list": keys.listing,
    "key-revoke": keys.revoke,
    "pause": _pause,
    "restore": restore.restore,
    "resume": _resume,
    "stop": _stop,
    "uninstall": _uninstall,
}
ASKING: dict[str, Callable[[Home, Any, Ask], object]] = {"diagnose": diagnosis.diagnose}
