"""The jobs. Each is idempotent, and gives the same palace in whatever order it runs."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from stillroom_events import jobs, probes
from stillroom_events.errors import StillroomError
from stillroom_events.pauses import Pauses
from stillroom_events.project import is_excluded
from stillroom_palace import soundness
from stillroom_palace.curation import sessions
from stillroom_palace.entries import Content, Kind, Origin, Skip
from stillroom_palace.ingest import Batch, Ingest, Tally
from stillroom_palace.palace import Palace
from stillroom_palace.rehearsal import Rehearsal
from stillroom_palace.sources import SOURCES, available, tools
from stillroom_palace.sources.base import Record
from stillroom_palace.sources.claude_code_wording import user_text
from stillroom_workers import handoff, mempalace, pickup
from stillroom_workers.events import describe
from stillroom_workers.imports import ALREADY_READ, Import

if TYPE_CHECKING:
    from stillroom_workers.worker import Worker

# A transcript that takes longer is an old one seen for the first time, and moves to the bulk queue.
_LIVE_READ_S = 1.0


class Happening(BaseModel):
    type: Literal["message", "tool"]
    text: str
    role: Literal["user", "assistant"] = "assistant"
    id: str = ""
    name: str = ""
    input: Any = None
    failed: bool = False


class Capture(BaseModel):
    host: str
    session_id: str
    project: str
    at: float
    agent_id: str | None = None
    transcripts: list[str] = []
    happenings: list[Happening] = []
    ended: bool = False
    emit_events: bool = True
    handoff: bool = True
    handoff_emit_events: bool = True


class MineFile(BaseModel):
    path: str
    source: str
    wing: str | None = None
    project: str | None = None
    import_id: str | None = None
    # The caller's own settings, where they differ from the file's.
    settings: dict[str, Any] = {}


def capture(worker: "Worker", arguments: dict[str, Any]) -> None:
    # The write lock is not fair, so bulk work has to be told to step aside.
    with worker.foreground.reading():
        job = Capture.model_validate(arguments)
        (_try_out if job.session_id.startswith(probes.SESSION_PREFIX) else _capture)(worker, job)


def _try_out(worker: "Worker", job: Capture) -> None:
    """Answer the doctor's trial capture. A failure is its answer, and must leave no dead letter."""
    try:
        found = soundness.files_and_finds(worker.palace, reported(job))
        outcome = probes.FOUND if found else "could not be found once filed"
    except sqlite3.Error as error:
        outcome = f"could not be filed ({describe(error)})"
    probes.answer(worker.home, job.session_id, outcome)


def _capture(worker: "Worker", job: Capture) -> None:
    ingest = Ingest(worker.palace, _refusal(worker), project=job.project)
    try:
        if job.transcripts:
            pickup.watch(worker.home, job.transcripts[0], job.project, job.at)
        for path in _transcripts(job):
            deadline = time.monotonic() + _LIVE_READ_S
            for batch in ingest.file(path, SOURCES[job.host]):
                _announce(worker, job, batch, "transcript")
                if time.monotonic() > deadline:
                    rest = MineFile(path=str(path), source=job.host, project=job.project)
                    worker.queue.enqueue(jobs.BULK, "mine_file", rest.model_dump())
                    break
    finally:
        # Also when the transcript cannot be read: this text does not depend on it.
        _announce(worker, job, ingest.records(reported(job)), "hook")
        if job.ended:
            sessions.end(worker.palace, job.session_id, job.at)
            if job.handoff:
                handoff.request(worker, job.session_id, job.project, emit_events=job.handoff_emit_events)
        worker.wake_chores()


def mine_file(worker: "Worker", arguments: dict[str, Any]) -> None:
    job = MineFile.model_validate(arguments)
    watcher, total = worker.imports.get(job.import_id or ""), Tally()
    try:
        for tally in read_file(worker, job, worker.palace, watcher):
            total.add(tally)
            if tally.stored:
                worker.queue.note_progress()
    except StillroomError as error:
        # The reader has named the cause, and another try would meet it again.
        if not watcher:
            worker.events.problem("mine_failed", path=job.path, reason=str(error))
        return
    finally:
        worker.wake_chores()
    if total.records > total.pending + total.skipped[ALREADY_READ]:
        worker.events.emit(
            "tool", "file_mined", None, path=job.path, stored=total.stored, skipped=total.skipped
        )
    mempalace.reuse_vectors(worker, job, total.drawers)


def read_file(
    worker: "Worker", job: MineFile, palace: Palace | Rehearsal, watcher: Import | None
) -> Iterator[Tally]:
    """File one path, a transaction at a time, and keep its watcher informed."""
    ingest = Ingest(palace, _refusal(worker), job.wing, job.project, cut_short=worker.foreground.busy)
    try:
        sources, _ = available(worker.settings.latest_valid().overridden(job.settings))
        if job.source not in sources:
            raise StillroomError(f"the source {job.source} is no longer installed")
        for number, batch in enumerate(ingest.file(Path(job.path), sources[job.source])):
            if number == 0 and batch.records_before:
                batch.tally.skipped[ALREADY_READ] += batch.records_before
            if watcher:
                watcher.advance(job.path, batch.tally, batch.offset)
            yield batch.tally
            worker.foreground.give_way()
    except Exception as error:
        if watcher:
            watcher.fail(job.path, describe(error))
        raise
    if watcher:
        watcher.finish(job.path)


ACTORS = {"capture": capture, "mine_file": mine_file, "hand_off": handoff.hand_off}


def _refusal(worker: "Worker") -> Callable[[Origin], str | None]:
    pauses, patterns = Pauses(worker.home), worker.settings.latest_valid().exclude
    excluded: dict[str | None, bool] = {}

    def refusal(origin: Origin) -> str | None:
        if origin.project not in excluded:
            excluded[origin.project] = is_excluded(origin.project or "", patterns)
        if excluded[origin.project]:
            return "excluded"
        return "paused" if pauses.covers(origin.session_id or "", origin.authored_at) else None

    return refusal


def _transcripts(job: Capture) -> list[Path]:
    paths = [Path(path) for path in job.transcripts]
    if job.ended and paths:
        # A subagent that was still running reports no stop of its own.
        paths += sorted((paths[0].with_suffix("") / "subagents").glob("*.jsonl"))
    return [path.resolve() for path in paths if path.is_file()]


def reported(job: Capture) -> Iterator[Record]:
    origin = Origin(job.at, None, job.session_id, job.agent_id)
    for happening in job.happenings:
        contents: list[Content | Skip]
        if happening.type == "tool":
            call, asked = tools.describe_call(happening.id, happening.name, happening.input)
            contents = [
                asked,
                tools.describe_result(happening.id, call, happening.text, failed=happening.failed),
            ]
        elif happening.role == "user":
            contents = [user_text(happening.text, to_subagent=job.agent_id is not None)]
        else:
            contents = [Content("assistant", Kind.MESSAGE, happening.text)]
        yield Record(origin, contents)


def _announce(worker: "Worker", job: Capture, batch: Batch, route: str) -> None:
    if not job.emit_events:
        return
    for filed in batch.filed:
        worker.events.emit(
            "capture",
            "drawer_filed",
            job.session_id,
            text=filed.text,
            drawer_id=filed.drawer_id,
            wing=filed.wing,
            room=filed.room,
            category=filed.kind,
            content_bytes=len(filed.text.encode()),
            source=filed.tool or route,
        )
    for reason, count in batch.tally.skipped.items():
        worker.events.emit(
            "capture", "capture_skipped", job.session_id, ok=False, reason=reason, records=count
        )
