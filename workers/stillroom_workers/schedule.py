"""Scheduled upkeep, on APScheduler."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from apscheduler.schedulers.background import BackgroundScheduler

from stillroom_events import log_reader
from stillroom_workers import contexts

if TYPE_CHECKING:
    from stillroom_workers.worker import Worker


def start(worker: "Worker") -> None:
    def prune_events() -> None:
        settings = worker.settings.at_start
        log_reader.prune(worker.home, settings.events_keep_days, settings.events_max_mb)
        contexts.prune(worker.home)

    # By default a run that is a second late is dropped.
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
    scheduler.add_job(prune_events, "interval", minutes=10, next_run_time=datetime.now(UTC))
    scheduler.start()
