"""Both sides of replacing a hung worker: showing that this one lives, and ending one that does not.

This is imported before the worker's slow imports, so it needs only the standard library.
"""

from __future__ import annotations

import os
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from stillroom_events.home import Home, pulse
from stillroom_events.home.locks import ProcessLock

if TYPE_CHECKING:
    from stillroom_palace.store.database import Database

# Far above the longest honest transaction that writes nothing, or call that keeps the GIL.
WEDGED_S = 120.0
_SECOND_LOOK_S = 1.5


class Heartbeat:
    """Beats for as long as the process runs and its writer moves."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.database: Database | None = None
        self._written: list[int] = []

    def start(self) -> None:
        pulse.beat(self._home)
        threading.Thread(target=self._run, name="heartbeat", daemon=True).start()

    def _run(self) -> None:
        stuck_s = 0.0
        while True:
            # Counted in beats, so that time for which the process did not run is not held against it.
            stuck_s = 0.0 if self._writer_moves() else stuck_s + pulse.BEAT_S
            if stuck_s < WEDGED_S:
                pulse.beat(self._home)
            time.sleep(pulse.BEAT_S)

    def _writer_moves(self) -> bool:
        if self.database is None:
            return True
        if self.database.write_lock.acquire(blocking=False):
            self.database.write_lock.release()
            return True
        before, self._written = self._written, [self.database.vacuum_steps]
        for suffix in ("", "-wal"):
            with suppress(OSError):
                self._written.append(os.stat(self._home.palace + suffix).st_mtime_ns)
        return self._written != before


def end_if_hung(home: Home, pid: int) -> bool:
    """Kill the worker if it is hung, and return whether it was."""
    if pulse.silence(home) < pulse.HUNG_S:
        return False
    # A machine that was suspended from outside can wake with its clock far ahead. A live worker then beats.
    used = _cpu_ticks(pid)
    time.sleep(_SECOND_LOOK_S)
    computing = _cpu_ticks(pid) - used > 15
    lock = ProcessLock(home, "worker")
    holder = lock.holder()
    if not holder or holder[0] != pid or pulse.silence(home) < (WEDGED_S if computing else pulse.HUNG_S):
        return False
    # Not asked first: a polite stop would excuse the job that hung it.
    lock.end_holder(0)
    return True


def _cpu_ticks(pid: int) -> int:
    """Return the hundredths of a second that a process has computed for, or 0 where there is no /proc."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            return sum(map(int, file.read().rpartition(b")")[2].split()[11:13]))
    except OSError:
        return 0
