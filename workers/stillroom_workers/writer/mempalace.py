"""What follows the import of a MemPalace palace: taking over its vectors, and checking the result."""

from collections.abc import Callable, Iterable
from pathlib import Path

from stillroom_events.errors import StillroomError
from stillroom_events.operations.filing import FailedFile, Mined
from stillroom_palace.model.entries import well_formed
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.mempalace import vectors, verification
from stillroom_palace.transfer.mempalace.source import MemPalace
from stillroom_workers.events import EventLog
from stillroom_workers.models.loaded import Models
from stillroom_workers.runtime.imports import MineFile

_MODEL_LOAD_S = 30


def reuse_vectors(
    palace: Palace, models: Models, events: EventLog, job: MineFile, drawers_added: int
) -> bool:
    """Return whether it was done. If not, nothing is lost: the drawers are embedded like any others."""
    if job.source != MemPalace.name or drawers_added < vectors.FEWEST:
        return False
    try:
        if (embedder := models.embedding.ready(_MODEL_LOAD_S)) is None:
            raise StillroomError("there is no embedding model to check them against")
        reused = vectors.reuse(palace, Path(job.path), embedder)
    except (StillroomError, OSError) as error:
        events.problem("vectors_not_reused", path=job.path, reason=str(error))
        return False
    events.emit("tool", "vectors_reused", None, path=job.path, drawers=reused)
    return True


def verify(palace: Palace, jobs: Iterable[MineFile], summary: Mined, report: Callable[[], None]) -> None:
    """Count the drawers that are the same here, and add each other one to the failures."""
    failed = {failure.path for failure in summary.failed_files}
    if not (palaces := [job for job in jobs if job.source == MemPalace.name]):
        summary.warnings.append("nothing was verified: no MemPalace palace was found")
    for job in palaces:
        path, summary.verified = well_formed(job.path), summary.verified or 0
        try:
            with palace.database.reading() as db:
                for drawer, difference in verification.compare(db, Path(job.path), job.wing):
                    if difference:
                        summary.failed_files.append(FailedFile(path=path, reason=f"{drawer} {difference}"))
                    else:
                        summary.verified += 1
                    report()
        except (StillroomError, OSError) as error:
            if path not in failed:
                summary.failed_files.append(FailedFile(path=path, reason=str(error)))
