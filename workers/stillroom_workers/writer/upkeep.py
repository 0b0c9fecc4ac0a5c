"""The upkeep passes as the worker runs them, for a caller or as scheduled jobs."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel

from stillroom_events.operations.upkeep import Decayed, Garden, Gardened
from stillroom_events.wire import jobs
from stillroom_palace.knowledge.curation import conflicts
from stillroom_palace.palace import Palace
from stillroom_palace.upkeep import garden, standing
from stillroom_palace.upkeep.pace import Pace
from stillroom_palace.upkeep.timetable import Timetable
from stillroom_workers.events import EventLog, describe
from stillroom_workers.queueing.job_queue import Actor, JobQueue
from stillroom_workers.runtime.chores import Chores, Foreground
from stillroom_workers.runtime.server import Report

_REPORT_S = 0.25


class ScheduledRun(BaseModel):
    queued_at: float


@dataclass
class Upkeep:
    palace: Palace
    timetable: Timetable
    clock: Callable[[], float]
    events: EventLog
    foreground: Foreground

    def tend(self, request: Garden, report: Report = lambda step: None) -> Gardened:
        scanned, reported = {"done": 0, "total": 0, "unit": " drawers"}, time.monotonic()

        def pause() -> None:
            nonlocal reported
            self.foreground.give_way()
            if time.monotonic() - reported > _REPORT_S:
                reported = time.monotonic()
                report(scanned)

        def progress(done: int, total: int) -> None:
            scanned.update(done=done, total=total)
            self.events.emit(
                "tool", "garden_progress", request.session, drawers_scanned=done, drawers_total=total
            )

        result = garden.tend(self.palace, request, self.clock(), Pace(garden.LIMIT_S, pause), progress)
        self.events.emit(
            "tool",
            "garden_completed",
            request.session,
            ok=not result.timed_out,
            scope_wing=request.wing,
            scope_room=request.room,
            drawers_analyzed=result.drawers_analyzed,
            clusters_found=len(result.clusters),
            kg_edges_created=result.kg_edges_created,
            timed_out=result.timed_out,
        )
        return result

    def decay(self) -> Decayed:
        result = standing.take_stock(self.palace, self.clock())
        self.events.emit("tool", "decay_completed", None, **result.model_dump(exclude={"warnings"}))
        return result

    def _check(self) -> None:
        found = conflicts.check(self.palace)
        self.events.emit("tool", "check_completed", None, conflicts=len(found.conflicts))

    def succeeded(self, task: str) -> None:
        self.timetable.succeeded(task, self.clock())

    def queue_due(self, queue: JobQueue) -> None:
        now = self.clock()
        try:
            due = self.timetable.due(now)
            # Whatever is still queued from an earlier slot goes first, and may be this very pass.
            if due and not queue.state([jobs.UPKEEP]).pending:
                for task in due:
                    queue.enqueue(jobs.UPKEEP, task, {"queued_at": now})
                    self.timetable.count_from(task, now)
        except (OSError, sqlite3.Error) as error:
            self.events.problem("chore_failed", chore="scheduling", reason=describe(error))

    def actors(self, discover: Callable[[], None]) -> dict[str, Actor]:
        passes: dict[str, Callable[[], object]] = {
            "garden": lambda: self.tend(Garden.model_validate({})),
            "decay": self.decay,
            "check": self._check,
            "discover": discover,
        }
        return {task: partial(self._run_scheduled, task, run) for task, run in passes.items()}

    def _run_scheduled(self, task: str, run: Callable[[], object], arguments: dict[str, Any]) -> None:
        # A job that is delivered twice runs once.
        if self.timetable.last_success(task) < ScheduledRun.model_validate(arguments).queued_at:
            self.foreground.give_way()
            run()
            self.succeeded(task)


class Uses:
    """Uses of drawers wait here for a chore to store them, so that a read never waits for the write lock."""

    def __init__(self, palace: Palace, clock: Callable[[], float], chores: Chores) -> None:
        self._palace, self._clock = palace, clock
        self._recording = chores.add("recording uses", self.store)
        self._waiting: dict[str, float] = {}
        self._lock = threading.Lock()

    def note(self, drawer_ids: Iterable[str]) -> None:
        with self._lock:
            self._waiting.update(dict.fromkeys(drawer_ids, self._clock()))
        self._recording.wake()

    def store(self) -> bool:
        with self._lock:
            taken = dict(self._waiting)
        if taken:
            standing.record_uses(self._palace, taken)
            with self._lock:
                self._waiting = dict(self._waiting.items() - taken.items())
        return bool(taken)
