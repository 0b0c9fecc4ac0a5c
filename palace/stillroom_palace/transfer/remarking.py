"""Giving the entries of a format 1 palace their marks, from the transcripts that still exist.

Entries are found by their line, and none is filed again: what is masked or skipped may have changed since, and a
second copy would then pass for a new entry. Only the prompts that format 1 missed are added.
"""

import math
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Content, Kind, Origin, Skip
from stillroom_palace.palace import Palace
from stillroom_palace.store import cursors, entries, marks, remasked
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.store.filing import Filing
from stillroom_palace.transfer.agents.claude_code_queue import QUEUED
from stillroom_palace.transfer.reading.base import Record, Source
from stillroom_palace.transfer.repeats import Repeats
from stillroom_palace.transfer.sources import SOURCES

_HOST_TEXT = (Skip("host_boilerplate"), Skip("task_notification"))


@dataclass
class _Reading:
    cursor: Cursor = field(default_factory=Cursor)
    # These two are by line. The second has the role and kind of what format 1 took for the user's message.
    origins: dict[int | None, Origin] = field(default_factory=dict)
    senders: dict[int | None, tuple[str, Kind]] = field(default_factory=dict)
    missed: list[Record] = field(default_factory=list)
    repeats: Repeats = field(default_factory=Repeats)
    last_rewind: Record | None = None

    def take(self, item: Record | Skip) -> None:
        line = item.origin.source_line if isinstance(item, Record) else self.cursor.line
        contents = item.contents if isinstance(item, Record) else [item]
        said = [content for content in contents if isinstance(content, Content)]
        if any(content.in_users_name for content in said):
            self.senders[line] = ("assistant", Kind.PLAN)
        elif any(skip in contents for skip in _HOST_TEXT) and all(each.kind != Kind.MESSAGE for each in said):
            self.senders[line] = ("tool", Kind.RECEIPT)
        if isinstance(item, Record):
            self.origins[line] = item.origin
            self.repeats.learn(item)
            if (item.origin.record_id or "").startswith(QUEUED):
                self.missed.append(item)
            if item.abandoned:
                self.last_rewind = replace(item, contents=[])


def catch_up(palace: Palace, refusal: Callable[[], Callable[[Origin], str | None]]) -> bool:
    """Deal with one transcript, and return whether there may be more."""
    with palace.database.reading() as db:
        if (waiting := db.execute("SELECT path, source FROM unmarked").fetchone()) is None:
            return False
    path, source, reading = Path(waiting["path"]), SOURCES[waiting["source"]], _Reading()
    # What is gone or cannot be read has no marks to give.
    with suppress(OSError, StillroomError):
        _read(palace, path, source, reading)
    with palace.filing() as filing:
        if wing := _mark(filing, path, reading):
            refuses = refusal()
            for record in reading.missed:
                for content in () if refuses(record.origin) else record.contents:
                    if isinstance(content, Content):
                        hidden = reading.repeats.hidden(content, record.origin)
                        if not remasked.known(filing.db, content, hidden, record.origin):
                            filing.file(hidden, record.origin, wing)
        if (rewind := reading.last_rewind) and rewind.abandoned:
            marks.rewind(filing.db, rewind.origin, rewind.abandoned)
        with suppress(OSError):
            _complete_cursor(filing, path, source, reading.cursor)
        filing.db.execute("DELETE FROM unmarked WHERE path = ?", (waiting["path"],))
    return True


def _read(palace: Palace, path: Path, source: Source, reading: _Reading) -> None:
    """Read as far as the file was read before. If it has been rewritten since, its lines mean nothing."""
    grows = source.stamp(path) is None
    with palace.database.reading() as db:
        end = cursors.load(db, path, source.name)[0].offset if grows else math.inf
    with closing(source.read(path, reading.cursor)) as items:
        for item in items if end else ():
            # A rewritten source reads ahead, so its cursor does not tell the line of a bare skip.
            if isinstance(item, Record) or (grows and isinstance(item, Skip)):
                reading.take(item)
            if reading.cursor.offset >= end:
                break


def _mark(filing: Filing, path: Path, reading: _Reading) -> str | None:
    """Return the wing that the transcript's entries are in, if it has any."""
    db, wing, misnamed = filing.db, None, []
    for session_id in {origin.session_id for origin in reading.origins.values()}:
        for entry in entries.of_transcript(db, session_id, str(path)):
            wing, line = entry["wing"], entry["source_line"]
            if origin := reading.origins.get(line):
                marks.confirm(db, entry, origin)
            if line and line in reading.senders and (entry["role"], entry["kind"]) == ("user", Kind.MESSAGE):
                role, kind = reading.senders[line]
                entries.change(db, entry["id"], role=role, kind=kind)
                misnamed.append(entry["id"])
    filing.revise(misnamed)
    return wing


def _complete_cursor(filing: Filing, path: Path, source: Source, fresh: Cursor) -> None:
    """The session may go on, and its reader then needs what it would have remembered."""
    saved, records = cursors.load(filing.db, path, source.name)
    if saved.offset and saved.offset == fresh.offset:
        cursors.save(filing.db, path, source.name, replace(saved, state=fresh.state | saved.state), records)
