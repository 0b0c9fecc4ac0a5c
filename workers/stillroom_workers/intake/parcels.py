"""What a relay of the released version left behind: masked records in parcels, and unwritten handoffs."""

import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from stillroom_events.home import Home
from stillroom_events.wire import jobs, spool
from stillroom_palace.model.entries import Content, storable
from stillroom_palace.transfer.reading.base import Record


class Parcel(BaseModel):
    records: list[Record] = []
    wing: str | None = None
    # The live session that sent it. An import has none.
    session_id: str | None = None
    emit_events: bool = True
    ended_at: float | None = None


def adopt(home: Home) -> None:
    """Turn what this home had yet to send, or to write, into jobs of its own. They must not be running yet."""
    for queue in jobs.QUEUES:
        for unsent in spool.waiting(home, spool.outbox(queue)):
            shutil.move(unsent, home.folder("spool", queue))
    for path in map(Path, spool.waiting(home, "handoffs")):
        with suppress(ValueError):  # It only names a session, and a damaged one names none.
            jobs.enqueue(home, None, jobs.BULK, "hand_off", json.loads(path.read_bytes()))
        path.unlink()
    # How far transcripts were sent says nothing of this palace, and `forget` would not reach the file.
    for path in Path(home.path).glob("relay.sqlite3*"):
        path.unlink()


def masked(content: Content) -> Content:
    target = content.target and storable(content.target)
    text, room = storable(content.text, content.speaker), storable(content.room)
    return replace(content, text=text, room=room, target=target, secrets=frozenset())
