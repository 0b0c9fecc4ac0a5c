"""The worker's sign of life: the modification time of its lock file.

It is set from the monotonic clock, which all processes share and which stands still while a laptop sleeps.
Setting a time needs no disk space, and reading it costs a hook one `stat`.
"""

from __future__ import annotations

import os
import time

from stillroom_events.home import Home

BEAT_S = 0.5
# After this much silence, nobody waits for an answer.
STALLED_S = 2.5
# After this much, the next caller replaces the worker.
HUNG_S = 10.0


def beat(home: Home) -> None:
    now = time.monotonic()
    try:
        os.utime(home.join("run", "worker.lock"), (now, now))
    except OSError:
        pass  # The home is gone, which the worker finds out by itself.


def silence(home: Home) -> float:
    """Return the seconds since the last beat. That means something only while the lock is held."""
    try:
        return max(time.monotonic() - os.stat(home.join("run", "worker.lock")).st_mtime, 0.0)
    except OSError:
        return 0.0
