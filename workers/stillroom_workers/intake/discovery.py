"""Finding agents' histories in their usual places, for a caller or on a schedule."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from stillroom_events.wire import jobs
from stillroom_palace.store import wings
from stillroom_palace.transfer import places
from stillroom_workers.intake.survey import Found, Survey
from stillroom_workers.runtime.imports import Import, MineFile

if TYPE_CHECKING:
    from stillroom_workers.runtime.daemon import Daemon


def histories(worker: "Daemon", survey: Survey, *projects: str) -> Iterator[Found]:
    with worker.database.reading() as db:
        known = wings.folders(db)
    for place in places.usual([*known, *projects]):
        yield from survey.at(place)


def import_new(worker: "Daemon") -> None:
    """Queue every history. One that has not changed costs its job a single look."""
    running = Import()
    for path, source in histories(worker, Survey(running, worker.settings.latest_valid())):
        worker.queue.enqueue(
            jobs.BULK, "mine_file", MineFile(path=str(path), source=source.name).model_dump()
        )
    for failed in running.summary().failed_files:
        worker.events.problem("mine_failed", path=failed.path, reason=failed.reason)
