"""What the worker does by the clock, on APScheduler."""

from datetime import UTC, datetime

from apscheduler.schedulers.background import BackgroundScheduler

from stillroom_workers.intake import pruning
from stillroom_workers.intake.intake import Intake
from stillroom_workers.runtime.chores import Chores
from stillroom_workers.writer import damage
from stillroom_workers.writer.health import Health
from stillroom_workers.writer.upkeep import Upkeep


def start(intake: Intake, upkeep: Upkeep, chores: Chores, health: Health) -> None:
    def tick() -> None:
        # A session that died sends nothing more, and is curated once it has been silent long enough.
        chores.wake()
        upkeep.queue_due(intake.queue)

    def keep_snapshot() -> None:
        if not intake.imports:
            damage.keep_snapshot(intake.home, upkeep.palace, intake.events, upkeep.clock())

    def prune() -> None:
        pruning.prune(intake.home, intake.settings.at_start)

    # By default a run that is a second late is dropped.
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
    for job, minutes in ((prune, 10), (tick, 1), (keep_snapshot, 1)):
        scheduler.add_job(job, "interval", minutes=minutes, next_run_time=datetime.now(UTC))
    # This leaves recent figures behind for `status`, in case the worker stalls.
    scheduler.add_job(health.state, "interval", minutes=1)
    scheduler.start()
