"""Finding agents' histories in their usual places, for a caller or on a schedule."""

from collections.abc import Iterator

from stillroom_palace.store import wings
from stillroom_palace.store.database import Database
from stillroom_palace.transfer import places
from stillroom_workers.intake.intake import Intake
from stillroom_workers.intake.survey import Found, Survey
from stillroom_workers.runtime.imports import Import, MineFile


def histories(database: Database, survey: Survey, *projects: str) -> Iterator[Found]:
    with database.reading() as db:
        known = wings.folders(db)
    for place in places.usual([*known, *projects]):
        yield from survey.at(place)


def import_new(intake: Intake) -> None:
    """Queue every history. One that has not changed costs its job a single look."""
    running = Import()
    for path, source in histories(intake.database, Survey(running, intake.settings.latest_valid())):
        MineFile(path=str(path), source=source.name).enqueue(intake.queue)
    for failed in running.summary().failed_files:
        intake.events.problem("mine_failed", path=failed.path, reason=failed.reason)
