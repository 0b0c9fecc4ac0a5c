"""`install` and `uninstall`: for one host, or for every agent on the machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stillroom.connection import Ask
from stillroom.hosts import installers, timers
from stillroom.local import setup
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, launch
from stillroom_events.hosts import HOSTS
from stillroom_events.operations.setup import Install, Uninstall

_WINGS_TRIED = 5
_LESSONS_SHOWN = 3
_MILESTONES_SHOWN = 6


def install(home: Home, request: Install, ask: Ask) -> dict[str, Any]:
    if request.host is None:
        return _install_all(home, ask, yes=request.yes)
    if request.host in timers.MANAGERS:
        return timers.install(home, request.host)
    return setup.wire(home, installers.named(request.host))


def uninstall(home: Home, request: Uninstall) -> dict[str, Any]:
    if request.host is None:
        return _uninstall_all(home)
    if request.host in timers.MANAGERS:
        removed, homes = timers.uninstall(home, request.host), [home]
    else:
        removed, homes = setup.unwire(home, installers.named(request.host))
    return {**removed, "stopped": setup.stop_if_unused(homes)}


def _install_all(home: Home, ask: Ask, *, yes: bool) -> dict[str, Any]:
    hosts, warnings = [], []
    for installer in map(installers.named, HOSTS):
        if not installer.is_present():
            continue
        host: dict[str, Any] = {"host": installer.name, "title": installer.title}
        hosts.append(host)
        with _noting_failure(host):
            host["sessions"] = sum(map(installer.count_in, installer.sessions()))
            wiring = installer.hooks.wiring()
            if wiring.plugin and not wiring.commands:
                host["plugin"] = True
                continue
            host["files"] = [str(path) for path in installer.files()]
            if yes:
                wired = setup.wire(home, installer)
                host.update(changed=wired["changed"], step=wired["step"])
                warnings += wired["warnings"]
    if not hosts:
        raise StillroomError(
            f"found none of {', '.join(HOSTS)} here; `stillroom install HOST` wires one anyway"
        )
    result = {**_summary(hosts), "done": yes, "warnings": warnings}
    if yes:
        try:
            launch.forget_start_failure(home)
            result["mined"] = mined = ask("mine", {"discover": True})
            result["ok"] &= not mined["failed_files"]
            warnings += mined["warnings"]
            result["past"] = _past(ask, warnings)
        except StillroomError as error:
            result["ok"] = False
            warnings.append(f"the import did not finish: {error}; `stillroom mine --discover` takes it up")
    return result


def _uninstall_all(home: Home) -> dict[str, Any]:
    hosts, homes = [], [home]
    for installer in map(installers.named, HOSTS):
        host: dict[str, Any] = {"host": installer.name, "title": installer.title}
        with _noting_failure(host):
            host["plugin"] = installer.hooks.wiring().plugin
            removed, its_homes = setup.unwire(home, installer)
            host["changed"] = removed["changed"]
            homes += its_homes
        hosts.append(host)
    for manager in timers.MANAGERS:
        host = {"host": manager, "title": manager}
        with _noting_failure(host):
            removed = timers.uninstall(home, manager)
            host.update(changed=removed["changed"], step=removed["run"] and f"Run: {removed['run']}")
        hosts.append(host)
    touched = [host for host in hosts if host.get("changed") or host.get("error") or host.get("plugin")]
    return {**_summary(touched), "stopped": setup.stop_if_unused(homes)}


@contextmanager
def _noting_failure(host: dict[str, Any]) -> Iterator[None]:
    """One host's broken settings must not keep the others from their turn."""
    try:
        yield
    except (StillroomError, OSError) as error:
        host["error"] = str(error)


def _summary(hosts: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "hosts": hosts,
        "changed": any(host.get("changed") for host in hosts),
        "ok": not any(host.get("error") for host in hosts),
    }


def _past(ask: Ask, warnings: list[str]) -> dict[str, Any]:
    """Return the top lessons of this project or else of a large one, and failing that the latest work."""
    sizes = ask("status", {})["wings"]
    for wing in [None, *sorted(sizes, key=sizes.get, reverse=True)[:_WINGS_TRIED]]:
        learnt = ask("lessons", {"wing": wing})
        if learnt["lessons"]:
            return {"wing": learnt["wing"], "lessons": learnt["lessons"][:_LESSONS_SHOWN]}
        # Sessions are still being read, and each further call would wait for that again.
        if learnt["warnings"] and learnt["wing"]:
            warnings += learnt["warnings"]
            break
    return {"recent": ask("timeline", {"limit": _MILESTONES_SHOWN})["items"]}
