"""When each pass is due. Stored times decide, not timers, which do not run while a laptop sleeps."""

import sqlite3
from collections.abc import Mapping
from datetime import datetime

from cronsim import CronSim

from stillroom_events.operations.running import ScheduledPass
from stillroom_events.settings import OFF
from stillroom_palace.palace import Palace
from stillroom_palace.store.drawers import iso


class Timetable:
    def __init__(self, palace: Palace, schedules: Mapping[str, str]) -> None:
        self._database, self._schedules = palace.database, schedules

    def due(self, now: float) -> list[str]:
        """Name the passes with a slot behind them. However many slots were missed, each is named once."""
        runs = self._runs()
        # A new palace counts from now, and so does one whose clock was set back.
        if unset := [
            task for task in self._schedules if task not in runs or runs[task]["counted_from"] > now
        ]:
            for task in unset:
                self.count_from(task, now)
            runs = self._runs()
        slots = {task: _next_slot(cron, runs[task]["counted_from"]) for task, cron in self._schedules.items()}
        return [task for task, slot in slots.items() if slot is not None and slot <= now]

    def count_from(self, task: str, now: float) -> None:
        """Call this on queueing a run: one that fails for good then waits for its next slot."""
        with self._database.writing() as db:
            db.execute(
                "INSERT INTO upkeep_runs VALUES (?, ?, 0)"
                " ON CONFLICT DO UPDATE SET counted_from = excluded.counted_from",
                (task, now),
            )

    def succeeded(self, task: str, now: float) -> None:
        with self._database.writing() as db:
            db.execute("INSERT OR REPLACE INTO upkeep_runs VALUES (?, ?, ?)", (task, now, now))

    def last_success(self, task: str) -> float:
        run = self._runs().get(task)
        return float(run["succeeded_at"]) if run else 0.0

    def listing(self, now: float) -> dict[str, ScheduledPass]:
        runs, found = self._runs(), {}
        for task, cron in self._schedules.items():
            run = runs.get(task)
            slot = _next_slot(cron, min(run["counted_from"], now) if run else now)
            found[task] = ScheduledPass(
                schedule=cron,
                in_words="Off" if cron == OFF else CronSim(cron, datetime.fromtimestamp(now)).explain(),
                last_run=iso(run["succeeded_at"]) if run and run["succeeded_at"] else None,
                next_run=None if slot is None else iso(max(slot, now)),
            )
        return found

    def _runs(self) -> dict[str, sqlite3.Row]:
        with self._database.reading() as db:
            return {row["task"]: row for row in db.execute("SELECT * FROM upkeep_runs")}


def _next_slot(cron: str, after: float) -> float | None:
    if cron == OFF:
        return None
    # In local time. When the clocks go back, a later time on the wall can be an earlier moment.
    slots = (slot.timestamp() for slot in CronSim(cron, datetime.fromtimestamp(after)))
    return next((slot for slot in slots if slot > after), None)
