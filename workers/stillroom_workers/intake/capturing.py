"""Reading what a hook reports, and the transcripts that it names."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from stillroom_events.wire import captures
from stillroom_palace.model.entries import Content, Kind, Origin, Skip
from stillroom_palace.transfer.agents.claude_code_wording import user_text
from stillroom_palace.transfer.agents.watched import WatchedSource
from stillroom_palace.transfer.ingest import Batch, Ingest
from stillroom_palace.transfer.reading import tools
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.sources import SOURCES
from stillroom_workers.events import EventLog
from stillroom_workers.intake import pickup
from stillroom_workers.intake.intake import Intake
from stillroom_workers.runtime.imports import MineFile

# A transcript that takes longer is an old one seen for the first time, and moves to the bulk queue.
_LIVE_READ_S = 1.0


class Happening(BaseModel, captures.Happening):
    type: Literal["message", "tool"]


class Capture(BaseModel, captures.Capture):
    """The hooks' job, validated."""

    happenings: tuple[Happening, ...] = ()


def take_in(intake: Intake, job: Capture, ingest: Ingest) -> None:
    logged_as = job.session_id if job.emit_events else None
    try:
        if job.transcripts:
            pickup.watch(intake.home, job.host, job.transcripts[0], job.project, job.at, job.exclude)
            lag_s = SOURCES[job.host].lag_s
            # Counted from the hook, so a backlog does not wait at all.
            time.sleep(max(0, min(lag_s, job.at + lag_s - time.time())))
        for path in _transcripts(job):
            deadline = time.monotonic() + _LIVE_READ_S
            for batch in ingest.file(path, SOURCES[job.host]):
                announce(intake.events, logged_as, batch, "transcript")
                if time.monotonic() > deadline:
                    own = {"exclude": list(job.exclude)} if job.exclude else {}
                    rest = MineFile(path=str(path), source=job.host, project=job.project, settings=own)
                    rest.enqueue(intake.queue)
                    break
    finally:
        # Also when the transcript cannot be read: this text does not depend on it.
        announce(intake.events, logged_as, ingest.records(reported(job)), "hook")


def _transcripts(job: Capture) -> list[Path]:
    paths = [Path(path) for path in job.transcripts]
    if job.ended and paths and isinstance(source := SOURCES[job.host], WatchedSource):
        # A subagent that was still running reports no stop of its own.
        paths += source.subagents(paths[0])
    return [path.resolve() for path in paths if path.is_file()]


def reported(job: Capture) -> Iterator[Record]:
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
        origin = Origin(
            job.at,
            None,
            job.session_id,
            job.agent_id,
            turn=happening.turn,
            branch=job.branch,
            headless=job.headless,
        )
        yield Record(origin, contents)


def announce(events: EventLog, session_id: str | None, batch: Batch, route: str) -> None:
    if session_id is None:
        return
    for filed in batch.filed:
        events.emit(
            "capture",
            "drawer_filed",
            session_id,
            text=filed.text,
            drawer_id=filed.drawer_id,
            wing=filed.wing,
            room=filed.room,
            category=filed.kind,
            content_bytes=len(filed.text.encode()),
            source=filed.tool or route,
        )
    for reason, count in batch.tally.skipped.items():
        events.emit("capture", "capture_skipped", session_id, ok=False, reason=reason, records=count)
