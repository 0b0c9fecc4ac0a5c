"""The writer's jobs. Each is idempotent, and gives the same palace in whatever order it runs."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from stillroom_events.home import probes
from stillroom_palace.knowledge.curation import sessions
from stillroom_palace.palace import Palace
from stillroom_palace.transfer import trial
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record
from stillroom_workers.events import describe
from stillroom_workers.intake import capturing, handoff, mining
from stillroom_workers.intake.capturing import Capture
from stillroom_workers.intake.intake import Intake
from stillroom_workers.intake.parcels import Parcel
from stillroom_workers.models.loaded import Models
from stillroom_workers.queueing.job_queue import Actor
from stillroom_workers.runtime.chores import Chores
from stillroom_workers.runtime.imports import MineFile
from stillroom_workers.writer import mempalace


@dataclass
class Actors:
    palace: Palace
    intake: Intake
    models: Models
    chores: Chores

    def by_name(self) -> dict[str, Actor]:
        return {
            "capture": self.capture,
            "mine_file": self.mine_file,
            "file_parcel": self.file_parcel,
            "hand_off": partial(handoff.hand_off, self.intake, self.palace),
        }

    def capture(self, arguments: dict[str, Any]) -> None:
        # The write lock is not fair, so bulk work has to be told to step aside.
        with self.intake.foreground.reading():
            job = Capture.model_validate(arguments)
            if job.session_id.startswith(probes.SESSION_PREFIX):
                probes.answer(self.intake.home, job.session_id, self._try_out(capturing.reported(job)))
                return
            try:
                ingest = Ingest(
                    self.palace,
                    self.intake.refusal(),
                    project=job.project,
                    screen=self.intake.screen(job.exclude),
                )
                capturing.take_in(self.intake, job, ingest)
            finally:
                if job.ended:
                    sessions.end(self.palace, job.session_id, job.at)
                    if job.handoff:
                        handoff.request(
                            self.intake.queue,
                            job.session_id,
                            job.project,
                            emit_events=job.handoff_emit_events,
                        )
                self.chores.wake()

    def mine_file(self, arguments: dict[str, Any]) -> None:
        job = MineFile.model_validate(arguments)
        try:
            added = mining.read_queued(self.intake, job, mining.importing(self.intake, job, self.palace))
        finally:
            self.chores.wake()
        if mempalace.reuse_vectors(self.palace, self.models, self.intake.events, job, added):
            self.chores.wake()

    def file_parcel(self, arguments: dict[str, Any]) -> None:
        """File what a relay sent. That machine's pauses and exclusions have been applied, and ours do not count."""
        parcel = Parcel.model_validate(arguments)
        if parcel.session_id and parcel.session_id.startswith(probes.SESSION_PREFIX):
            return
        if parcel.session_id is None:
            self.intake.foreground.give_way()
        batch = Ingest(self.palace, wing=parcel.wing).records(parcel.records)
        capturing.announce(
            self.intake.events, parcel.session_id if parcel.emit_events else None, batch, "relay"
        )
        if parcel.session_id and parcel.ended_at:
            sessions.end(self.palace, parcel.session_id, parcel.ended_at)
        self.chores.wake()

    def _try_out(self, records: Iterable[Record]) -> str:
        """Answer the doctor's trial capture. A failure is its answer, and must leave no dead letter."""
        try:
            found = trial.files_and_finds(self.palace, records)
        except sqlite3.Error as error:
            return f"could not be stored ({describe(error)})"
        return probes.FOUND if found else "could not be found once stored"
