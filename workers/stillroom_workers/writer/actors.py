"""The writer's jobs. Each is idempotent, and gives the same palace in whatever order it runs."""

import os
import sqlite3
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from stillroom_events.home import probes
from stillroom_events.home.config import as_list
from stillroom_palace.diagnosis import soundness
from stillroom_palace.knowledge.curation import sessions
from stillroom_palace.transfer.ingest import Ingest, Store
from stillroom_palace.transfer.reading.base import Record
from stillroom_workers.events import describe
from stillroom_workers.intake import capturing, handoff, mining
from stillroom_workers.intake.capturing import Capture
from stillroom_workers.runtime.imports import MineFile
from stillroom_workers.sharing.parcels import Parcel
from stillroom_workers.writer import mempalace

if TYPE_CHECKING:
    from stillroom_workers.writer.worker import Worker


def capture(worker: "Worker", arguments: dict[str, Any]) -> None:
    # The write lock is not fair, so bulk work has to be told to step aside.
    with worker.foreground.reading():
        job = Capture.model_validate(arguments)
        if job.session_id.startswith(probes.SESSION_PREFIX):
            probes.answer(worker.home, job.session_id, _try_out(worker, capturing.reported(job)))
            return
        try:
            ingest = Ingest(
                worker.palace,
                capturing.refusal(worker),
                project=job.project,
                screen=capturing.screen(worker, job.exclude),
            )
            capturing.take_in(worker, job, ingest)
        finally:
            if job.ended:
                sessions.end(worker.palace, job.session_id, job.at)
                if job.handoff:
                    handoff.request(worker, job.session_id, job.project, emit_events=job.handoff_emit_events)
            worker.wake_chores()


def mine_file(worker: "Worker", arguments: dict[str, Any]) -> None:
    job = MineFile.model_validate(arguments)
    added = mining.read_queued(worker, job, importing(worker, job, worker.palace))
    mempalace.reuse_vectors(worker, job, added)


def file_parcel(worker: "Worker", arguments: dict[str, Any]) -> None:
    """File what a relay sent. That machine's pauses and exclusions have been applied, and ours do not count."""
    parcel = Parcel.model_validate(arguments)
    if parcel.session_id and parcel.session_id.startswith(probes.SESSION_PREFIX):
        worker.queue.reply(parcel.session_id, f"{os.getpid()} {_try_out(worker, parcel.unpacked())}")
        return
    if parcel.session_id is None:
        worker.foreground.give_way()
    batch = Ingest(worker.palace, wing=parcel.wing).records(parcel.unpacked())
    capturing.announce(worker.events, parcel.session_id if parcel.emit_events else None, batch, "relay")
    if parcel.session_id and parcel.ended_at:
        sessions.end(worker.palace, parcel.session_id, parcel.ended_at)
    worker.wake_chores()


def store_vectors(worker: "Worker", arguments: dict[str, Any]) -> None:
    worker.lending.take_back(arguments)


ACTORS = {
    "capture": capture,
    "mine_file": mine_file,
    "file_parcel": file_parcel,
    "store_vectors": store_vectors,
    "hand_off": handoff.hand_off,
}


def importing(worker: "Worker", job: MineFile, store: Store) -> Ingest:
    return Ingest(
        store,
        capturing.refusal(worker),
        job.wing,
        job.project,
        cut_short=worker.foreground.busy,
        screen=capturing.screen(worker, as_list(job.settings.get("exclude", []))),
    )


def _try_out(worker: "Worker", records: Iterable[Record]) -> str:
    """Answer the doctor's trial capture. A failure is its answer, and must leave no dead letter."""
    try:
        found = soundness.files_and_finds(worker.palace, records)
    except sqlite3.Error as error:
        return f"could not be filed ({describe(error)})"
    return probes.FOUND if found else "could not be found once filed"
