"""How the worker is doing, for `status` and for the briefing."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from stillroom_events import __version__, settings
from stillroom_events.home import palace_mark, write_atomically
from stillroom_events.operations.running import State, WorkerState
from stillroom_palace.store import backlog
from stillroom_palace.store.drawers import iso

if TYPE_CHECKING:
    from stillroom_workers.writer.worker import Worker

_REPLACEMENT_NEWS_S = 600.0


def state(worker: "Worker") -> State:
    queue, wings = worker.queue.state(), worker.palace.catalog.wing_sizes()
    with worker.palace.database.reading() as db:
        vectors_pending = backlog.count(db)
    unknown = settings.unknown_key_warnings(worker.home)
    loading = worker.model.warnings() if vectors_pending and not worker.model.failure else []
    found = State(
        drawers=sum(wings.values()),
        wings=wings,
        vectors_pending=vectors_pending,
        paused=worker.paused(),
        worker=WorkerState(pid=os.getpid(), version=__version__),
        queue=queue,
        embedders=worker.lending.embedders,
        upkeep=worker.timetable.listing(worker.clock()),
        warnings=[*notices(worker), *loading, *worker.queue.warnings(), *unknown],
    )
    found.warnings += worker.palace.index.warnings()
    if worker.replaced and time.monotonic() - worker.replaced[1] < _REPLACEMENT_NEWS_S:
        found.warnings.append(f"worker {worker.replaced[0]} had stalled and was replaced")
    # For `status` to show if this worker stalls.
    figures = found.model_dump_json(include={"drawers", "wings", "vectors_pending", "upkeep"})
    with suppress(OSError):
        write_atomically(worker.home.join("run", "figures.json"), figures.encode())
    return found


def notices(worker: "Worker") -> list[str]:
    """Return the faults that leave memory incomplete, which a session should hear of."""
    found = [f"{palace_mark.LOST}; {palace_mark.REMEDY}"] if _has_lost_palace(worker) else []
    if palace_mark.damage(worker.home):
        found.append(palace_mark.DAMAGED)
    found += [chore.problem for chore in worker.chores if chore.problem]
    if worker.model.failure:
        found += worker.model.warnings()
    if failure := worker.backfill.failure:
        with worker.palace.database.reading() as db:
            if oldest := backlog.oldest(db):
                found.append(
                    f"{failure}, so some drawers are found by keyword only; the oldest waiting for a vector"
                    f" is {oldest['drawer_id']}, from {iso(oldest['authored_at'])}"
                )
    if worker.queue.disk_is_full:
        found.append("the disk is full or failing, so captures wait in the queue")
    if dead := len(worker.queue.dead_letters):
        found.append(f"failed jobs are waiting ({dead}); `stillroom dead-letters` lists them")
    if worker.paused():
        found.append("capture is paused; `stillroom resume` starts it again")
    return found


def log_lost_palace(worker: "Worker") -> None:
    if _has_lost_palace(worker):
        worker.events.problem("palace_lost", reason=palace_mark.LOST, remedy=palace_mark.REMEDY)


def _has_lost_palace(worker: "Worker") -> bool:
    return palace_mark.is_lost(worker.home, worker.palace.id if worker.database.is_in_place() else None)
