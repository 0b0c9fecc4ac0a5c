"""Setting up a project, and wiring Stillroom into a host and out again."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from stillroom.hosts import claude_code, timers
from stillroom.local.running import stop
from stillroom_events import log
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, remove
from stillroom_events.home.config import Config
from stillroom_events.operations.coordination import Init
from stillroom_events.operations.running import Stop
from stillroom_events.operations.setup import Install, Uninstall
from stillroom_hooks.actions.scaffold import scaffold


def init(home: Home, request: Init) -> dict[str, Any]:
    emits = Config(home).emits("coordination")
    folder, created, kept = scaffold(
        os.path.abspath(os.path.expanduser(request.project or ".")), quote=request.quote
    )
    if created and emits:
        data = {"pc_dir": folder, "files_created": created}
        log.append(
            home, log.record("coordination", "coordination_scaffolded", log.WORKER_LOG, True, None, data)
        )
    return {"folder": folder, "created": created, "kept": kept}


def install(home: Home, request: Install) -> dict[str, Any]:
    if request.host in timers.MANAGERS:
        return timers.install(home, request.host)
    installed = claude_code.install()
    remove(home.unwired)
    return installed


def uninstall(home: Home, request: Uninstall) -> dict[str, Any]:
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
    stopped = [idle for idle in homes if stop(idle, Stop()).stopped]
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
