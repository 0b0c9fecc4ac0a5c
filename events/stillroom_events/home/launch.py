"""Starting the worker on first use: detached, and once however many callers race."""

from __future__ import annotations

import os
import sys
import time

from stillroom_events import __version__
from stillroom_events.home import Home, pulse, remove, write_atomically
from stillroom_events.home.locks import ProcessLock

# Without this pause, every hook would start another worker that cannot run.
_RETRY_FAILED_START_S = 30
_LARGEST_LOG = 1_000_000
# The starter's hold on the start lock reaches the worker as this descriptor.
START_DESCRIPTOR = 3


def worker_command(module: str = "") -> list[str]:
    # -P keeps the user's project, which is the working directory, off the import path.
    return [sys.executable, "-P", "-m", f"stillroom_workers{module}"]


def rerun_in_utf8() -> None:
    """Start this command again if its locale has another encoding, so that all processes spell a path alike."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [os.fsencode(sys.executable), b"-Xutf8", *map(_in_utf8, sys.orig_argv[1:])])


def _in_utf8(argument: str) -> bytes:
    given = os.fsencode(argument)
    is_utf8 = given.decode(errors="ignore").encode() == given
    return given if is_utf8 or os.path.lexists(given) else argument.encode(errors="surrogateescape")


def is_outdated(version: str) -> bool:
    """Tell whether a running worker is older than this installation."""
    return bool(version) and _numbers(version) < _numbers(__version__)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]


def failure_path(home: Home) -> str:
    return home.join("run", "start-failure")


def start_failure(home: Home) -> str | None:
    """Return why the worker failed to start, if that just happened, or why none may be started."""
    if not home.starts_worker:
        return "Stillroom's hooks were uninstalled"
    try:
        with open(failure_path(home), encoding="utf-8") as file:
            recent = time.time() - os.fstat(file.fileno()).st_mtime < _RETRY_FAILED_START_S
            return (file.read() or "the worker cannot start: the disk is full") if recent else None
    except FileNotFoundError:
        return None


def record_start_failure(home: Home, reason: str) -> None:
    try:
        write_atomically(failure_path(home), reason.encode(errors="replace"))
    except OSError:
        write_atomically(failure_path(home), b"")  # An empty file still fits on a full disk.


def stall(home: Home) -> float:
    """Return for how long a stalled worker has been silent, or 0 if there is none."""
    if pulse.silence(home) < pulse.STALLED_S or not ProcessLock(home, "worker").holder():
        return 0.0
    # Again, since that may have been the pulse of the worker before this one.
    silence = pulse.silence(home)
    return silence if silence >= pulse.STALLED_S else 0.0


def forget_start_failure(home: Home) -> None:
    remove(failure_path(home))


def ensure_worker(home: Home) -> bool:
    """Start a worker unless a current one runs, and return whether one is fit to answer. Never waits."""
    holder = ProcessLock(home, "worker").holder()
    if holder and not is_outdated(holder[1]) and (silence := pulse.silence(home)) < pulse.HUNG_S:
        return silence < pulse.STALLED_S
    if start_failure(home) is None and (turn := ProcessLock(home, "start").acquire()) is not None:
        try:
            _spawn(home, turn)
        finally:
            os.close(turn)
    return False


def _spawn(home: Home, turn: int) -> None:
    # Slow to import, but `os.posix_spawn` cannot start a session on the builds of conda-forge and uv.
    import subprocess

    path = home.join("worker.log")
    keep = os.O_TRUNC if os.path.exists(path) and os.path.getsize(path) > _LARGEST_LOG else 0
    # The shell exits at once, so a long-lived caller is never left with the worker as its child.
    script = f'exec {START_DESCRIPTOR}<&0 </dev/null; "$@" &'
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | keep, 0o600), "ab") as log:
        subprocess.run(
            ["/bin/sh", "-c", script, "sh", *worker_command(), "--detached"],
            env={**os.environ, "STILLROOM_HOME": home.path, "PYTHONUTF8": "1"},
            stdin=turn,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
