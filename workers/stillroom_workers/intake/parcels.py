"""Records on their way from another machine, read and masked there."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from pydantic import BaseModel

from stillroom_palace.model.entries import Content, Origin, storable
from stillroom_palace.transfer.reading.base import Record

# The writer files a parcel in one transaction, which must stay short.
_PARCEL_CHARS, _PARCEL_RECORDS = 200_000, 100


class SentRecord(BaseModel):
    origin: Origin
    contents: list[Content]


class Parcel(BaseModel):
    records: list[SentRecord] = []
    wing: str | None = None
    # The live session that sent it. An import has none.
    session_id: str | None = None
    emit_events: bool = True
    ended_at: float | None = None

    def unpacked(self) -> list[Record]:
        return [Record(record.origin, record.contents) for record in self.records]

    def filled_with(self, records: Iterable[SentRecord]) -> Iterator["Parcel"]:
        """Yield as many parcels with this one's label as the records need."""
        held: list[SentRecord] = []
        chars = 0
        for record in records:
            held.append(record)
            chars += sum(len(content.text) for content in record.contents)
            if chars >= _PARCEL_CHARS or len(held) >= _PARCEL_RECORDS:
                yield self.model_copy(update={"records": held})
                held, chars = [], 0
        if held:
            yield self.model_copy(update={"records": held})


def masked(content: Content) -> Content:
    target = content.target and storable(content.target)
    text, room = storable(content.text, content.speaker), storable(content.room)
    return replace(content, text=text, room=room, target=target, secrets=frozenset())
