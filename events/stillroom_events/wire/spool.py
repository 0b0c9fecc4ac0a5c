"""The queue on disk: one file a job, named so that listing a folder gives the order they are due in."""

from __future__ import annotations

import os
import time

from stillroom_events.home import Home, write_atomically

# More than any retry waits.
LONGEST_DELAY_S = 10.0


def outbox(queue: str) -> str:
    """Name the folder where a relay kept what it had yet to send to a queue."""
    return f"outbox-{queue}"


def put(home: Home, queue: str, message: bytes, delay_ms: int = 0) -> None:
    due = time.time_ns() + delay_ms * 1_000_000
    path = os.path.join(home.folder("spool", queue), f"{due:020d}-{os.urandom(6).hex()}.json")
    write_atomically(path, message, durable=True)


def waiting(home: Home, queue: str) -> list[str]:
    """Return the paths of a queue's jobs, soonest due first."""
    folder = home.join("spool", queue)
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return []
    return [os.path.join(folder, name) for name in sorted(names) if name.endswith(".json")]


def due_at(path: str) -> float:
    """Return 0 if the name does not tell, as when the clock has been set back since the job was put."""
    prefix = os.path.basename(path).partition("-")[0]
    due = int(prefix) / 1e9 if prefix.isdecimal() else 0.0
    return due if due <= time.time() + LONGEST_DELAY_S else 0.0
