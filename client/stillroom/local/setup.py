"""Setting up a project, and wiring Stillroom into one host and out again."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from stillroom.hosts import installers, timers
from stillroom.hosts.installer import Installer
from stillroom.local.running import stop
from stillroom_events import log
from stillroom_events.home import Home, probes, remove, write_atomically
from stillroom_events.home.config import Config
from stillroom_events.operations.coordination import Init
from stillroom_events.operations.running import Stop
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


def wire(home: Home, host: Installer) -> dict[str, Any]:
    installed = host.install()
    remove(home.unwired)
    if installed["changed"] or not os.path.exists(probes.fired_path(home, host.name)):
        with suppress(OSError):  # Only the doctor reads it.
            home.folder("run")
            write_atomically(probes.fired_path(home, host.name), b"")
    return installed


def unwire(home: Home, host: Installer) -> tuple[dict[str, Any], list[Home]]:
    """Also return the homes concerned: the hooks may have been installed for another than this shell names."""
    wiring = host.hooks.wiring()
    homes, removed = [home, *map(Home, wiring.homes)], host.uninstall()
    for unwired in homes:
        if wiring.commands:
            unwired.folder()
        _stop_watching(unwired, host.name)
    return removed, homes


def stop_if_unused(homes: list[Home]) -> bool:
    if installers.any_wired() or timers.any_installed():
        return False
    stopped = [idle for idle in homes if stop(idle, Stop()).stopped]
    return bool(stopped)


def _stop_watching(home: Home, host: str) -> None:
    """Or the worker would go on picking up the sessions that hooks no longer report."""
    with suppress(OSError):  # There may be no home.
        Path(home.uninstalled(host)).touch()
        if not installers.any_wired():
            Path(home.unwired).touch()
