"""The doctor: run every check, and apply the remedies that can lose nothing."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from stillroom.hosts import installers
from stillroom.local.care import home_checks, hook_checks, palace_file, queued, recovery
from stillroom.local.care.restore import ASIDE
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, config, launch, palace_mark
from stillroom_events.home.locks import ProcessLock
from stillroom_events.hosts import HOSTS
from stillroom_events.operations.care import Diagnosis, Doctor, Finding, Recovery
from stillroom_events.wire import channel

_START_S, _SILENCE_S, _STOP_S, _DRAIN_S = 30.0, 10.0, 6.0, 30.0
_IN_THE_WORKER = ("model", "keyword_index", "vector_index", "background")


def doctor(home: Home, request: Doctor) -> Diagnosis:
    if request.start_afresh:
        palace_mark.write(home, palace_file.identity(Path(home.palace)))
    checks, warnings = _examine(home), list[str]()
    failed_before: set[str] = set()
    tried: set[Callable[[Home], None]] = set()
    recovered = None
    if request.fix and _needs_recovery(home, checks):
        failed_before.update(check.name for check in checks if not check.ok and check.remedy)
        recovered = _recover(home, warnings)
        checks = _examine(home)
    # One remedy at a time: it may cure other faults, or let hidden ones be seen.
    while request.fix and (remedy := next((r for r in _remedies(checks) if r not in tried), None)):
        tried.add(remedy)
        failed_before.update(check.name for check in checks if not check.ok and check.remedy)
        try:
            remedy(home)
        except (StillroomError, OSError) as error:
            warnings.append(f"a repair failed: {error}")
        checks = _examine(home)
    for check in checks:
        check.fixed = check.ok and check.name in failed_before
    return Diagnosis(
        ok=all(check.ok for check in checks), checks=checks, recovery=recovered, warnings=warnings
    )


def _needs_recovery(home: Home, checks: list[Finding]) -> bool:
    remedies = {check.name: check.remedy for check in checks if not check.ok}
    if "disk" in remedies:
        return False
    is_lost = remedies.get("store") == palace_mark.REMEDY
    return recovery.can_replace_lost(home) if is_lost else remedies.get("store") == recovery.REMEDY


def _recover(home: Home, warnings: list[str]) -> Recovery | None:
    recovered = None
    try:
        with tempfile.TemporaryDirectory(prefix="since-", dir=home.folder(ASIDE)) as since:
            # What was filed after a loss is in another palace, and moves over as an export.
            if has_more := recovery.is_lost(home) and not palace_file.is_empty(Path(home.palace)):
                _ask(home, "export", directory=since, format="jsonl")
            recovered = recovery.recover(home)
            if paths := [*([since] if has_more else []), *recovered.read_again]:
                _ask(home, "mine", paths=paths)
        _settle(home)
    except (StillroomError, OSError) as error:
        warnings.append(f"a repair failed: {error}")
    return recovered


def _examine(home: Home) -> list[Finding]:
    def run(check: Callable[[Home], Finding]) -> Finding:
        try:
            return check(home)
        except (StillroomError, OSError, ValueError) as error:
            return _unchecked(check.__name__, str(error))

    found = [run(check) for check in (home_checks.settings, home_checks.disk, hook_checks.hooks)]
    found.append(running := worker(home))
    found += [run(home_checks.privacy), run(home_checks.store)]
    if running.ok:
        # The trial waits its turn, so what is still queued after it is really stuck.
        found += [*_verified(home), run(hook_checks.round_trip), run(home_checks.redis)]
    else:
        found += [
            _unchecked(name, "it needs the worker") for name in (*_IN_THE_WORKER, "round_trip", "redis")
        ]
    return [*found, run(home_checks.queue), run(home_checks.dead_letters)]


def _unchecked(name: str, reason: str) -> Finding:
    return Finding(name=name, ok=False, detail=f"not checked: {reason}")


def _ask(home: Home, operation: str, **arguments: Any) -> dict[str, Any]:
    launch.forget_start_failure(home)
    settings = config.from_environment()
    return channel.call(home, operation, arguments, settings=settings, start_s=_START_S, silence_s=_SILENCE_S)


def worker(home: Home) -> Finding:
    try:
        running = _ask(home, "status")["worker"]
    except (StillroomError, OSError) as error:
        remedy = (
            f"fix any fault in the settings, disk or store; run `stillroom stop`; see {home.path}/worker.log"
        )
        return Finding(name="worker", ok=False, detail=str(error), remedy=remedy)
    return Finding(name="worker", ok=True, detail=f"version {running['version']}, pid {running['pid']}")


def _verified(home: Home) -> list[Finding]:
    try:
        return [Finding.model_validate(check) for check in _ask(home, "verify")["checks"]]
    except (StillroomError, OSError) as error:
        return [_unchecked(name, str(error)) for name in _IN_THE_WORKER]


def _remedies(checks: list[Finding]) -> list[Callable[[Home], None]]:
    failed = {check.name for check in checks if not check.ok and check.remedy}
    remedies: dict[str, Callable[[Home], None]] = {"privacy": _make_private}
    installs = {hook_checks.install_step(host) for host in HOSTS}
    if any(check.name == "hooks" and check.remedy in installs for check in checks):
        remedies["hooks"] = _reinstall
    # These three only the user can mend, and writing more could make the last two worse.
    if not failed & {"settings", "disk", "store"}:
        remedies.update(worker=_restart, keyword_index=_rebuild, vector_index=_rebuild, background=_rebuild)
        remedies.update(redis=_restart, round_trip=_restart, queue=_restart, dead_letters=_retry)
    return [remedy for name, remedy in remedies.items() if name in failed]


def _make_private(home: Home) -> None:
    os.chmod(home.path, 0o700)


def _reinstall(home: Home) -> None:
    for host in map(installers.named, HOSTS):
        found, step = hook_checks.of_host(home, host), hook_checks.install_step(host.name)
        if found and found.remedy == step:
            if Home().path != home.path:
                raise StillroomError(f"to connect your agents to this palace, set STILLROOM_HOME and {step}")
            host.install()


def _restart(home: Home) -> None:
    for name in ("worker", "redis"):
        ProcessLock(home, name).end_holder(_STOP_S)
    _settle(home)


def _rebuild(home: Home) -> None:
    _ask(home, "rebuild")


def _retry(home: Home) -> None:
    if queued.dead(home):
        _ask(home, "retry")
        _settle(home)


def _settle(home: Home) -> None:
    with suppress(StillroomError):  # The checks that follow say what is still wrong.
        _ask(home, "drain", timeout=_DRAIN_S)
