"""Starting the worker on first use: detached, and once however many callers race."""

from __future__ import annotations

import os
import sys
import time

from stillroom_events import __version__, pulse
from stillroom_events.home import Home, remove, write_atomically
from stillroom_events.locks import ProcessLock

# Without this pause, every hook would start another worker that cannot run.
_RETRY_FAILED_START_S = 30
_LARGEST_LOG = 1_000_000
# The starter's hold on the start lock reaches the worker as this descriptor.
START_DESCRIPTOR = 3


def worker_command(module: str = "") -> list[str]:
    # -P keeps the user's project, which is the working directory, off the import path.
    return [sys.executable, "-P", "-m", f"stillroom_workers{module}"]


def is_outdated(version: str) -> bool:
    """Tell whether a running worker is older than this installation."""
    return bool(version) and _numbers(version) < _numbers(__version__)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]


def failure_path(home: Home) -> str:
    return home.join("run", "start-failure")


def start_failure(home: Home) -> str | None:
    """Return why the worker failed to start, if that just happened."""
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
    log = home.join("worker.log")
    keep = os.O_TRUNC if os.path.exists(log) and os.path.getsize(log) > _LARGEST_LOG else 0
    # The shell exits at once, so a long-lived caller is never left with the worker as its child.
    shell = os.posix_spawn(
        "/bin/sh",
        ["sh", "-c", '"$@" &', "sh", *worker_command(), "--detached"],
        {**os.environ, "STILLROOM_HOME": home.path},
        file_actions=[
            # By way of stdin, because duplicating a descriptor onto itself would leave it close-on-exec.
            (os.POSIX_SPAWN_DUP2, turn, 0),
            (os.POSIX_SPAWN_DUP2, 0, START_DESCRIPTOR),
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, log, os.O_WRONLY | os.O_CREAT | os.O_APPEND | keep, 0o600),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ],
        setsid=True,
    )
    os.waitpid(shell, 0)
