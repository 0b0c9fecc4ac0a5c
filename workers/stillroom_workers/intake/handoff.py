"""The end of a session in a project that has coordination files."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from stillroom_events.coordination import consent, folder
from stillroom_events.exclusion import is_excluded
from stillroom_events.operations.coordination import Recapped
from stillroom_events.wire import jobs
from stillroom_palace.handoff import account, discretion
from stillroom_palace.handoff.update import earlier_accounts, update
from stillroom_palace.knowledge.curation import passes
from stillroom_palace.palace import Palace
from stillroom_palace.store import wings
from stillroom_workers.intake.intake import Intake
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.runtime.chores import Foreground

_CAPTURES_S = 10.0


class Handoff(BaseModel):
    session_id: str
    project: str
    emit_events: bool = True


def request(queue: JobQueue, session_id: str, project: str, *, emit_events: bool) -> None:
    """Queue the update as bulk work, which puts it behind the rest of a long transcript."""
    if folder.find(project):
        job = Handoff(session_id=session_id, project=project, emit_events=emit_events)
        queue.enqueue(jobs.BULK, "hand_off", job.model_dump())


def hand_off(intake: Intake, palace: Palace, arguments: dict[str, Any]) -> None:
    job = Handoff.model_validate(arguments)
    # The session's last words may be in a job of the other queue.
    intake.queue.await_captures(_CAPTURES_S)
    found = folder.find(job.project)
    if found is None or is_excluded(job.project, intake.settings.latest_valid().exclude):
        return

    def announce(event: str, *, ok: bool, **data: Any) -> None:
        if job.emit_events:
            intake.events.emit("coordination", event, job.session_id, ok=ok, **data)

    def shareable(session_id: str) -> Recapped:
        whole = recap(palace, intake.foreground, session_id, job.project)
        if consent.to_quote(found):
            return whole
        with palace.database.reading() as db:
            return discretion.without_typed(db, session_id, whole)

    if not consent.is_given(found):
        detail = "`stillroom init` has not run in this copy"
        announce("coordination_skipped", ok=False, reason="left_alone", detail=detail)
        return
    told = account.in_checkout(shareable(job.session_id), job.session_id, found.root)
    if told is None:
        announce("coordination_skipped", ok=False, reason="trivial")
        return
    receipt = Path(intake.home.context_file(job.session_id, "handoff"))
    outcome = update(found, told, receipt, earlier_accounts(found, job.session_id, shareable))
    for name, problem in outcome.problems.items():
        announce("coordination_skipped", ok=False, file=name, reason="left_alone", detail=problem)
    if outcome.updated:
        announce("coordination_updated", ok=True, pc_dir=found.path, files_updated=outcome.updated)


def recap(
    palace: Palace, foreground: Foreground, session_id: str, project: str, wing: str | None = None
) -> Recapped:
    while passes.read_new(palace):
        foreground.give_way()
    with palace.database.reading() as db:
        wing = wing or wings.find(db, project)
        return account.recap(db, wing, session_id) if wing else Recapped()
