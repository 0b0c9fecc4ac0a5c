"""The queue on disk: one file a job, named so that listing a folder gives the order they are due in."""

from __future__ import annotations

import os
import time

from stillroom_events.home import Home, write_atomically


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
    prefix = os.path.basename(path).partition("-")[0]
    return int(prefix) / 1e9 if prefix.isdecimal() else 0.0
