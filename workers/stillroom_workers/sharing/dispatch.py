"""Reading transcripts as the writer would, but into parcels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Content, Skip
from stillroom_palace.store import wings
from stillroom_palace.store.database import Database
from stillroom_palace.store.filing import Filing
from stillroom_palace.transfer.ingest import Batch, Ingest, KnownWings
from stillroom_palace.transfer.reading.base import PENDING, Item, Record
from stillroom_workers.intake.parcels import Parcel, SentRecord, masked


class Packing:
    """A store that keeps only the cursors. A transaction's records are in the outbox before it commits."""

    def __init__(self, database: Database, label: Parcel, send: Callable[[Parcel], None]) -> None:
        self._database, self._label, self._send = database, label, send
        self.records: list[SentRecord] = []

    @contextmanager
    def filing(self) -> Iterator[Filing]:
        with self._database.writing() as db:
            self.records = []
            yield Filing(db, ())
            for parcel in self._label.filled_with(self.records):
                self._send(parcel)


@dataclass
class Dispatch(Ingest):
    """It counts a record as stored once it is packed. The writer leaves out those that it already has."""

    palace: Packing

    def _file(self, filing: Filing, record: Item, batch: Batch, known_wings: KnownWings) -> None:
        if record is PENDING:
            batch.tally.pending += 1
        elif isinstance(record, Skip):
            batch.tally.skipped[record.reason] += 1
        elif not isinstance(record, Record):
            raise StillroomError("it holds more than a conversation; mine it on the palace's own machine")
        elif reason := self._pack(record, known_wings):
            batch.tally.skipped[reason] += 1
        else:
            batch.tally.stored += 1

    def _pack(self, record: Record, stand_ins: KnownWings) -> str | None:
        """Return the reason if nothing of the record is sent."""
        origin = replace(record.origin, project=self.project, remote=None) if self.project else record.origin
        if reason := self.refusal(origin):
            return reason
        passed = [self.screen.passed(item, origin) for item in record.contents]
        contents = [masked(item) for item in passed if isinstance(item, Content)]
        if not (contents := [content for content in contents if content.text.strip()]):
            return next((item.reason for item in record.contents if isinstance(item, Skip)), "empty")
        if origin.project:
            if (key := (origin.project, origin.remote)) not in stand_ins:
                stand_ins[key] = wings.portable(*key)
            origin = replace(origin, project=stand_ins[key])
        self.palace.records.append(
            SentRecord(origin=replace(origin, remote=None, cwd=None), contents=contents)
        )
        return None
