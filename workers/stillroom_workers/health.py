"""How the worker is doing, for `status` and for the briefing."""

import os
from typing import TYPE_CHECKING

from stillroom_events import __version__, settings
from stillroom_events.operations.running import State, WorkerState
from stillroom_events.pauses import Pauses
from stillroom_palace.vectors import backlog

if TYPE_CHECKING:
    from stillroom_workers.worker import Worker


def state(worker: "Worker") -> State:
    queue, wings = worker.queue.state(), worker.palace.catalog.wing_sizes()
    with worker.palace.database.reading() as db:
        vectors_pending = backlog.count(db)
    unknown = [f"config.toml has an unknown setting `{key}`" for key in settings.unknown_keys(worker.home)]
    loading = worker.model.warnings() if vectors_pending and not worker.model.failure else []
    return State(
        drawers=sum(wings.values()),
        wings=wings,
        vectors_pending=vectors_pending,
        paused=_paused(worker),
        worker=WorkerState(pid=os.getpid(), version=__version__),
        queue=queue,
        upkeep=worker.timetable.listing(worker.clock()),
        warnings=[*notices(worker), *loading, *worker.queue.warnings(), *unknown],
    )


def notices(worker: "Worker") -> list[str]:
    """Return the faults that leave memory incomplete, which a session should hear of."""
    found = [chore.problem for chore in worker.chores if chore.problem]
    if worker.model.failure:
        found += worker.model.warnings()
    if dead := len(worker.queue.dead_letters):
        found.append(f"failed jobs are waiting ({dead}); `stillroom dead-letters` lists them")
    if _paused(worker):
        found.append("capture is paused; `stillroom resume` starts it again")
    return found


def _paused(worker: "Worker") -> bool:
    return Pauses(worker.home).active or worker.settings.current().paused
