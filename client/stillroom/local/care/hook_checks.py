"""The doctor's checks of the way in: the host's hooks, and a trial capture through them."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from stillroom.hosts import claude_code, installed_command
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, probes
from stillroom_events.home.pauses import Pauses
from stillroom_events.operations.care import Finding
from stillroom_events.wire import channel

INSTALL = "run `stillroom install claude-code`"
_HOOK_S, _FILED_S = 15.0, 20.0


def hooks(home: Home) -> Finding:
    def finding(ok: bool, detail: str, remedy: str | None = None) -> Finding:
        return Finding(name="hooks", ok=ok, detail=detail, remedy=remedy)

    try:
        wiring = claude_code.wiring()
    except StillroomError as error:
        return finding(False, str(error), "repair that file")
    if not (wiring.commands or wiring.plugin):
        return finding(True, "Claude Code is not wired in", f"to capture its sessions, {INSTALL}")
    if wiring.disabled:
        return finding(
            False, "Claude Code's hooks are switched off", f"remove disableAllHooks from {wiring.path}"
        )
    if others := {Home(path).path for path in wiring.homes if not _same(path, home)}:
        return finding(True, f"Claude Code fills the palace in {min(others)}", f"to fill this one, {INSTALL}")
    if wiring.commands and wiring.missing:
        return finding(False, f"no hook is installed for {', '.join(wiring.missing)}", INSTALL)
    # The plugin's launcher looks in these places.
    places = f"{os.environ.get('PATH', '')}:{Path.home() / '.local' / 'bin'}"
    commands = wiring.commands or list(filter(None, [shutil.which(claude_code.HOOK_COMMAND, path=places)]))
    if not commands:
        return finding(False, "the plugin finds no `stillroom-hook`", f"put it on PATH, or {INSTALL}")
    for command in commands:
        # An event that no handler takes: the hook loads, reads it and does nothing.
        if fault := _run(home, command, {"hook_event_name": "Doctor", "session_id": probes.SESSION_PREFIX}):
            return finding(False, fault, INSTALL)
    return finding(True, f"{'Claude Code' if wiring.commands else 'the plugin'} runs {commands[0]}")


def round_trip(home: Home) -> Finding:
    if Pauses(home).active:
        remedy = "`stillroom resume` captures again"
        return Finding(name="round_trip", ok=True, detail="not tried, as capture is paused", remedy=remedy)
    try:
        fault = _trial(home)
    except (StillroomError, OSError) as error:
        fault = str(error)
    if fault:
        remedy = f"mend the other faults first; then run `stillroom stop`, and see {home.join('worker.log')}"
        return Finding(name="round_trip", ok=False, detail=fault, remedy=remedy)
    return Finding(name="round_trip", ok=True, detail="a hook's capture was queued, filed, found and undone")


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
        if fault := _run(home, str(installed_command(claude_code.HOOK_COMMAND)), payload):
            return fault
        deadline = time.monotonic() + _FILED_S
        while not (outcome := answer.read_text("utf-8")):
            if time.monotonic() > deadline:
                return f"a hook's capture was not filed within {_FILED_S:g} s"
            time.sleep(0.02)
    finally:
        answer.unlink()
    if outcome != probes.FOUND:
        return f"a hook's capture reached the worker, but {outcome}"
    channel.call(home, "search", {"query": word, "all": True}, settings={}, start_s=5, silence_s=30)
    return None


def _run(home: Home, command: str, payload: dict[str, object]) -> str | None:
    """Run a hook as the host would, and return what went wrong. Settings that would log or skip it are off."""
    overrides = {"HOME": home.path, "EMIT_EVENTS": "0", "PAUSED": "0", "EXCLUDE": ","}
    environment = {**os.environ, **{f"STILLROOM_{key}": value for key, value in overrides.items()}}
    try:
        done = subprocess.run(
            [command, claude_code.HOST],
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
