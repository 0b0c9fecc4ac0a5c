"""Deleting the logs and marks that old sessions have left in the home."""

import time
from contextlib import suppress
from pathlib import Path

from stillroom_events.home import Home
from stillroom_events.log import reader
from stillroom_events.settings import WorkerSettings

# Longer than a session can still be picked up, so the mark that excludes it is no longer needed.
# Each hook renews its session's.
_KEEP_S = 90 * 86400


def prune(home: Home, settings: WorkerSettings) -> None:
    reader.prune(home, settings.events_keep_days, settings.events_max_mb)
    for folder in ("contexts", "excluded"):
        for path in Path(home.join(folder)).glob("*"):
            with suppress(FileNotFoundError):  # It was a draft, and has got its name.
                if path.stat().st_mtime < time.time() - _KEEP_S:
                    path.unlink()
