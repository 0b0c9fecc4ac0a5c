"""The upkeep passes as the worker runs them, for a caller or as scheduled jobs."""

import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from stillroom_events.operations.upkeep import Decayed, Garden, Gardened
from stillroom_palace.knowledge.curation import conflicts
from stillroom_palace.palace import Palace
from stillroom_palace.upkeep import garden, standing
from stillroom_palace.upkeep.pace import Pace
from stillroom_workers.intake import discovery

if TYPE_CHECKING:
    from stillroom_workers.writer.worker import Worker

_REPORT_S = 0.25


class ScheduledRun(BaseModel):
    queued_at: float


def tend(
    worker: "Worker", request: Garden, report: Callable[[dict[str, Any]], None] = lambda step: None
) -> Gardened:
    scanned, reported = {"done": 0, "total": 0, "unit": " drawers"}, time.monotonic()

    def pause() -> None:
        nonlocal reported
        worker.foreground.give_way()
        if time.monotonic() - reported > _REPORT_S:
            reported = time.monotonic()
            report(scanned)

    def progress(done: int, total: int) -> None:
        scanned.update(done=done, total=total)
        worker.events.emit(
            "tool", "garden_progress", request.session, drawers_scanned=done, drawers_total=total
        )

    result = garden.tend(worker.palace, request, worker.clock(), Pace(garden.LIMIT_S, pause), progress)
    worker.events.emit(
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


def decay(worker: "Worker") -> Decayed:
    result = standing.take_stock(worker.palace, worker.clock())
    worker.events.emit("tool", "decay_completed", None, **result.model_dump(exclude={"warnings"}))
    return result


def _check(worker: "Worker") -> None:
    found = conflicts.check(worker.palace)
    worker.events.emit("tool", "check_completed", None, conflicts=len(found.conflicts))


_PASSES: dict[str, Callable[["Worker"], object]] = {
    "garden": lambda worker: tend(worker, Garden.model_validate({})),
    "decay": decay,
    "check": _check,
    "discover": discovery.import_new,
}


def _run_scheduled(task: str, worker: "Worker", arguments: dict[str, Any]) -> None:
    # A job that is delivered twice runs once.
    if worker.timetable.last_success(task) >= ScheduledRun.model_validate(arguments).queued_at:
        return
    worker.foreground.give_way()
    _PASSES[task](worker)
    worker.timetable.succeeded(task, worker.clock())


ACTORS = {task: partial(_run_scheduled, task) for task in _PASSES}


class Uses:
    """Uses of drawers wait here for a chore to store them, so that a read never waits for the write lock."""

    def __init__(self, palace: Palace, clock: Callable[[], float], wake: Callable[[], None]) -> None:
        self._palace, self._clock, self._wake = palace, clock, wake
        self._waiting: dict[str, float] = {}
        self._lock = threading.Lock()

    def note(self, drawer_ids: Iterable[str]) -> None:
        with self._lock:
            self._waiting.update(dict.fromkeys(drawer_ids, self._clock()))
        self._wake()

    def store(self) -> bool:
        with self._lock:
            taken = dict(self._waiting)
        if taken:
            standing.record_uses(self._palace, taken)
            with self._lock:
                self._waiting = dict(self._waiting.items() - taken.items())
        return bool(taken)
