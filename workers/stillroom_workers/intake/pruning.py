"""Deleting the logs and marks that old sessions have left in the home."""

from stillroom_events.home import Home
from stillroom_events.log import reader
from stillroom_events.settings import WorkerSettings
from stillroom_workers.intake import pickup
from stillroom_workers.runtime import contexts


def prune(home: Home, settings: WorkerSettings) -> None:
    reader.prune(home, settings.events_keep_days, settings.events_max_mb)
    contexts.prune(home)
    pickup.prune(home)
