"""Scheduled upkeep, on APScheduler."""

import sqlite3
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from apscheduler.schedulers.background import BackgroundScheduler

from stillroom_events.wire import jobs
from stillroom_workers.events import describe
from stillroom_workers.writer import damage, health

if TYPE_CHECKING:
    from stillroom_workers.writer.worker import Worker


def start(worker: "Worker") -> None:

    # By default a run that is a second late is dropped.
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
    scheduler.add_job(worker.prune_files, "interval", minutes=10, next_run_time=datetime.now(UTC))
    scheduler.add_job(tick, "interval", args=[worker], minutes=1, next_run_time=datetime.now(UTC))
    scheduler.add_job(
        damage.keep_snapshot, "interval", args=[worker], minutes=1, next_run_time=datetime.now(UTC)
    )
    # This leaves recent figures behind for `status`, in case the worker stalls.
    scheduler.add_job(health.state, "interval", args=[worker], minutes=1)
    scheduler.start()


def tick(worker: "Worker") -> None:
    """Queue the passes that are due."""
    # A session that died sends nothing more, and is curated once it has been silent long enough.
    worker.wake_chores()
    now = worker.clock()
    try:
        due = worker.timetable.due(now)
        # Whatever is still queued from an earlier slot goes first, and may be this very pass.
        if due and not worker.queue.state([jobs.UPKEEP]).pending:
            for task in due:
                worker.queue.enqueue(jobs.UPKEEP, task, {"queued_at": now})
                worker.timetable.count_from(task, now)
    except (OSError, sqlite3.Error) as error:
        worker.events.problem("chore_failed", chore="scheduling", reason=describe(error))
