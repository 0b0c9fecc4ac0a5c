"""The doctor's checks of the way in: the host's hooks, and a trial capture through them."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from stillroom.hosts import claude_code, installed_command, installers
from stillroom.hosts.installer import HOOK_COMMAND, Installer
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, probes
from stillroom_events.home.pauses import Pauses
from stillroom_events.hosts import HOSTS
from stillroom_events.operations.care import Finding
from stillroom_events.wire import channel

_HOOK_S, _FILED_S = 15.0, 20.0
# A host writes to a session for a while after a hook, as during a long reply.
_QUIET_S = 3600.0


def install_step(host: str) -> str:
    return f"run `stillroom install {host}`"


def hooks(home: Home) -> Finding:
    """Report the first host that has a fault, or else all that are wired."""
    found = [finding for name in HOSTS if (finding := of_host(home, installers.named(name)))]
    if not found:
        return _finding(
            True, "no agent is connected", f"to record its sessions, {install_step('|'.join(HOSTS))}"
        )
    if faults := [finding for finding in found if not finding.ok]:
        return faults[0]
    remedies = "; ".join(finding.remedy for finding in found if finding.remedy)
    return _finding(True, "; ".join(finding.detail for finding in found), remedies or None)


def of_host(home: Home, host: Installer) -> Finding | None:
    """Return None for a host that is not wired in."""
    install = install_step(host.name)
    try:
        wiring = host.hooks.wiring()
    except StillroomError as error:
        return _finding(False, str(error), "repair that file")
    if not wiring.is_wired:
        return None
    if wiring.disabled:
        return _finding(
            False, f"{host.title}'s hooks are switched off", f"remove {wiring.disabled} from {wiring.path}"
        )
    if others := {Home(path).path for path in wiring.homes if not _same(path, home)}:
        return _finding(
            True, f"{host.title} fills the palace in {min(others)}", f"to fill this one, {install}"
        )
    if wiring.commands and wiring.missing:
        return _finding(False, f"no hook is installed for {', '.join(wiring.missing)}", install)
    # The plugin's launcher looks in these places.
    places = f"{os.environ.get('PATH', '')}:{Path.home() / '.local' / 'bin'}"
    commands = wiring.commands or list(filter(None, [shutil.which(HOOK_COMMAND, path=places)]))
    if not commands:
        return _finding(False, "the plugin finds no `stillroom-hook`", f"put it on PATH, or {install}")
    for command in commands:
        # An event that no host has: the hook loads, reads it and does nothing.
        if fault := _run(home, command, host.name, {"hook_event_name": "Doctor"}):
            return _finding(False, fault, install)
    if _is_silent(home, host):
        remedy = host.step or f"start a new session of {host.title}, and see that it allows hooks"
        return _finding(False, f"{host.title} has been used without running the hooks", remedy)
    return _finding(True, f"{host.title if wiring.commands else 'the plugin'} runs {commands[0]}")


def _finding(ok: bool, detail: str, remedy: str | None = None) -> Finding:
    return Finding(name="hooks", ok=ok, detail=detail, remedy=remedy)


def _is_silent(home: Home, host: Installer) -> bool:
    """Tell whether the host wrote to a session since the install with no hook, or long after the last."""
    try:
        fired = os.stat(probes.fired_path(home, host.name))
        since = fired.st_mtime + (_QUIET_S if fired.st_size else 0)
        return any(host.used_at(path) > since for path in host.sessions())
    except OSError:
        return False


def round_trip(home: Home) -> Finding:
    if Pauses(home).active:
        remedy = "`stillroom resume` records again"
        return Finding(name="round_trip", ok=True, detail="not tried, as recording is paused", remedy=remedy)
    try:
        fault = _trial(home)
    except (StillroomError, OSError) as error:
        fault = str(error)
    if fault:
        remedy = f"fix the other faults first; then run `stillroom stop`, and see {home.join('worker.log')}"
        return Finding(name="round_trip", ok=False, detail=fault, remedy=remedy)
    return Finding(name="round_trip", ok=True, detail="a test message was queued, stored, found and removed")


def _same(path: str, home: Home) -> bool:
    return os.path.realpath(Home(path).path) == os.path.realpath(home.path)


def _trial(home: Home) -> str | None:
    word = f"trial{int.from_bytes(os.urandom(5))}"
    session_id = probes.SESSION_PREFIX + word
    payload = {
        "hook_event_name": "Stop",
        "session_id": session_id,
        "last_assistant_message": f"The doctor sent {word} through the queue.",
        # So that the hook only captures.
        "stop_hook_active": True,
    }
    answer = Path(probes.answer_path(home, session_id))
    answer.touch(0o600)
    try:
        if fault := _run(home, str(installed_command(HOOK_COMMAND)), claude_code.INSTALLER.name, payload):
            return fault
        deadline = time.monotonic() + _FILED_S
        while not (outcome := answer.read_text("utf-8")):
            if time.monotonic() > deadline:
                return f"a test message was not stored within {_FILED_S:g} s"
            time.sleep(0.02)
    finally:
        answer.unlink()
    if outcome != probes.FOUND:
        return f"a test message reached the worker, but {outcome}"
    channel.call(home, "search", {"query": word, "all": True}, settings={}, start_s=5, silence_s=30)
    return None


def _run(home: Home, command: str, host: str, payload: dict[str, object]) -> str | None:
    """Run a hook as the host would, and return what went wrong. Settings that would log or skip it are off."""
    overrides = {"HOME": home.path, "EMIT_EVENTS": "0", "PAUSED": "0", "EXCLUDE": ","}
    environment = {**os.environ, **{f"STILLROOM_{key}": value for key, value in overrides.items()}}
    try:
        done = subprocess.run(
            [command, host],
            input=json.dumps(payload),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**environment, "CLAUDE_PROJECT_DIR": home.path},
            timeout=_HOOK_S,
        )
    except OSError as error:
        return f"{command} cannot be run: {error.strerror}"
    except subprocess.TimeoutExpired:
        return f"{command} did not end within {_HOOK_S:g} s"
    if done.returncode or done.stderr.strip():
        last_line = done.stderr.strip().rpartition("\n")[2]
        return f"{command} fails: {last_line or f'status {done.returncode}'}"
    return None
