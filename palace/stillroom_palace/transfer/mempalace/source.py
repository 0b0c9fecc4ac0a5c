"""Importing a palace: its drawers, diaries, graph and tunnels."""

import json
import sqlite3
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import repeat
from pathlib import Path
from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_palace.knowledge.graph import diary, facts
from stillroom_palace.knowledge.graph.vocabulary import STATED
from stillroom_palace.model.entries import Origin, Skip, digest, storable
from stillroom_palace.store import copies
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.store.filing import DUPLICATE, Filing
from stillroom_palace.transfer.files import versions
from stillroom_palace.transfer.mempalace import drawers
from stillroom_palace.transfer.mempalace.layout import Layout, reading
from stillroom_palace.transfer.reading.base import Item, RewrittenSource, read_ahead, stamp_of

_TRIPLES = """
    SELECT coalesce(s.name, t.subject), t.predicate, coalesce(o.name, t.object), t.valid_from, t.valid_to
    FROM triples t LEFT JOIN entities s ON s.id = t.subject LEFT JOIN entities o ON o.id = t.object ORDER BY t.rowid
"""
_MALFORMED = Skip("malformed")
_DATE_CHARS = len("2025-01-31")


class MemPalace(RewrittenSource):
    name = "mempalace"
    reads_folders = True

    def recognises(self, path: Path) -> bool:
        layout = Layout.at(path) if path.is_dir() else None
        return layout is not None and layout.is_mempalace()

    def stamp(self, path: Path) -> str:
        return stamp_of(Layout.required_at(path).files)

    def read(self, path: Path, cursor: Cursor) -> Generator[Item]:
        return read_ahead(self._items(path))

    def _items(self, path: Path) -> Generator[Item]:
        layout, names = Layout.required_at(path), Wings()
        with reading(layout.drawers) as db:
            for drawer in drawers.every(db, layout.collection):
                if reason := drawer.reason_to_skip:
                    yield Skip(reason)
                else:
                    yield _Diary(drawer, names) if drawer.is_diary else _Drawer(drawer, drawer.origin, names)
            yield from repeat(Skip("closet"), drawers.closets(db))
        if layout.graph:
            with reading(layout.graph) as db:
                yield from map(_fact, db.execute(_TRIPLES))
        yield from _tunnels(layout.tunnels, names)


@dataclass
class Wings:
    """Our name for each of MemPalace's wings."""

    _known: dict[str, str] = field(default_factory=dict)

    def of(self, db: sqlite3.Connection, theirs: str, source_file: str = "") -> str:
        if theirs not in self._known:
            self._known[theirs] = drawers.our_wing(db, theirs, source_file)
        return self._known[theirs]


@dataclass(frozen=True)
class _Drawer:
    drawer: drawers.Drawer
    origin: Origin
    wings: Wings

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        source, content = self.origin.source_file or "", self.drawer.content
        wing = wing_override or self.wings.of(filing.db, self.drawer.value("wing"), source)
        if isinstance(outcome := filing.file(content, self.origin, wing), Skip):
            return outcome
        if content.role == "file":
            versions.doubt(filing.db, source)
        return None


def diary_copy(drawer: drawers.Drawer) -> bytes:
    """The hash outlasts a diary entry that the user forgets, so an import does not bring it back."""
    return digest("mempalace", drawer.id, storable(drawer.text))


@dataclass(frozen=True)
class _Diary:
    drawer: drawers.Drawer
    wings: Wings

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        db, drawer = filing.db, self.drawer
        agent, theirs = drawer.value("agent") or "mempalace", drawer.value("wing")
        if not storable(drawer.text).strip():
            return Skip("recalled_memory")
        if not copies.add(db, diary_copy(drawer)):
            return Skip(DUPLICATE)
        # An entry that was written for no project lies in a wing named after its agent.
        is_general = theirs.casefold() == f"wing_{agent.replace(' ', '_')}".casefold()
        wing = wing_override or (None if is_general else self.wings.of(db, theirs))
        diary.write(
            db, agent, drawer.text, topic=drawer.value("topic") or "general", wing=wing, now=drawer.time
        )
        return None


@dataclass(frozen=True)
class _Fact:
    words: tuple[str, str, str]
    valid_from: float | None
    valid_to: float | None

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        db = filing.db
        copy = digest("mempalace", *facts.storable_words(*self.words), self.valid_from, self.valid_to)
        if not copies.add(db, copy):
            return Skip(DUPLICATE)
        try:
            fact_id = facts.add(
                db,
                *self.words,
                origin=STATED,
                wing=wing_override,
                valid_from=self.valid_from,
                valid_to=self.valid_to,
            )
        except StillroomError:
            return _MALFORMED
        # Since an earlier import it may have ended, or been stated again with the same start.
        db.execute(
            "UPDATE facts SET valid_to = :end WHERE fact_id = :id AND valid_to IS NOT :end",
            {"end": self.valid_to, "id": fact_id},
        )
        return None


def _fact(row: sqlite3.Row) -> _Fact | Skip:
    subject, predicate, object, start, end = (str(value or "") for value in row)
    try:
        # To MemPalace, a fact that ends on a date holds for all of that day.
        return _Fact((subject, predicate, object), _moment(start, 0), _moment(end, len(end) == _DATE_CHARS))
    except (ValueError, OverflowError):
        return _MALFORMED


def _moment(text: str, days_later: int) -> float | None:
    if not text:
        return None
    # Early versions took a month or a year.
    moment = datetime.fromisoformat(text + "-01-01"[len(text) - 4 :] if len(text) < _DATE_CHARS else text)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) + timedelta(days=days_later)).timestamp()


@dataclass(frozen=True)
class _Tunnel:
    ends: list[tuple[str, str]]
    label: str | None
    wings: Wings

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        db = filing.db
        here, there = ((wing_override or self.wings.of(db, wing), storable(room)) for wing, room in self.ends)
        if here == there:
            return Skip("tunnel_to_itself")
        exists = "SELECT 1 FROM tunnels WHERE (wing, room, to_wing, to_room) IN (VALUES (?, ?, ?, ?), (?, ?, ?, ?))"
        if db.execute(exists, (*here, *there, *there, *here)).fetchone():
            return Skip(DUPLICATE)
        db.execute("INSERT INTO tunnels VALUES (?, ?, ?, ?, ?)", (*here, *there, self.label))
        return None


def _tunnels(path: Path, names: Wings) -> Iterator[_Tunnel | Skip]:
    try:
        listed: Any = json.loads(path.read_bytes()) if path.is_file() else []
    except ValueError as error:
        raise StillroomError(f"cannot read {path.name}: {error}") from None
    for tunnel in listed if isinstance(listed, list) else [listed]:
        try:
            ends = [(str(tunnel[end]["wing"]), str(tunnel[end]["room"])) for end in ("source", "target")]
        except (KeyError, TypeError):
            yield _MALFORMED
            continue
        # MemPalace also makes tunnels of its own, between topics that are no rooms.
        if tunnel.get("kind", "explicit") != "explicit":
            yield Skip("derived_tunnel")
        else:
            yield _Tunnel(ends, storable(str(tunnel.get("label") or "")) or None, names)
