"""The end of a session in a project that has coordination files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from stillroom_events import jobs
from stillroom_events.coordination import folder
from stillroom_events.project import is_excluded
from stillroom_palace import curation
from stillroom_palace.coordination import account
from stillroom_palace.coordination.update import update
from stillroom_palace.store import wings

if TYPE_CHECKING:
    from stillroom_workers.worker import Worker


class Handoff(BaseModel):
    session_id: str
    project: str
    emit_events: bool = True


def request(worker: "Worker", session_id: str, project: str, *, emit_events: bool) -> None:
    """Queue the update as bulk work, which puts it behind the rest of a long transcript."""
    if folder.find(project):
        job = Handoff(session_id=session_id, project=project, emit_events=emit_events)
        worker.queue.enqueue(jobs.BULK, "hand_off", job.model_dump())


def hand_off(worker: "Worker", arguments: dict[str, Any]) -> None:
    job = Handoff.model_validate(arguments)
    found = folder.find(job.project)
    if found is None or is_excluded(job.project, worker.settings.latest_valid().exclude):
        return
    while curation.read_new(worker.palace):
        worker.foreground.give_way()
    with worker.palace.database.reading() as db:
        wing = wings.find(db, job.project)
        told = account.of(db, wing, job.session_id, found.root) if wing else None

    def emit(event: str, ok: bool, **data: Any) -> None:
        if job.emit_events:
            worker.events.emit("coordination", event, job.session_id, ok=ok, **data)

    if told is None:
        emit("coordination_skipped", False, reason="trivial")
        return
    outcome = update(found, told, Path(worker.home.context_file(job.session_id, "handoff")))
    for name, problem in outcome.problems.items():
        emit("coordination_skipped", False, file=name, reason="left_alone", detail=problem)
    if outcome.updated:
        emit("coordination_updated", True, pc_dir=found.path, files_updated=outcome.updated)
