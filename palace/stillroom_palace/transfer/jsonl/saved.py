"""An entry as both exports hold it: all that it takes to put the same drawers into another palace."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from stillroom_events.operations.base import Role
from stillroom_palace.model import passages
from stillroom_palace.model.entries import RESULT_KINDS, Content, Kind, Origin, Skip, digest, storable
from stillroom_palace.store import copies, entries, forgotten_lines, former_wings, tombstones, wings
from stillroom_palace.store.filing import DUPLICATE, FORGOTTEN, Filing, drawer_id, slot_of
from stillroom_palace.store.tables.declaration import Count, Hash, Moment, Plain

VERSION = 1
Masked = Annotated[str, AfterValidator(storable)]


class SavedEntry(BaseModel):
    wing: Plain
    room: Plain
    role: Role
    kind: Kind
    authored_at: Moment
    session_id: Plain | None = None
    agent_id: Plain | None = None
    source_file: Plain | None = None
    source_line: Count | None = None
    tool: Plain | None = None
    target: Plain | None = None
    call_id: Plain | None = None
    from_hook: bool = False
    branch: Masked | None = None
    headless: bool = False
    rewound: bool = False
    author: Plain | None = None
    # A passage that its project file no longer holds, or a note that has ended.
    outdated: bool = False
    slot: Hash
    nth: Count = 0
    copy_hash: Hash | None = None
    # Of the text as it was exported, to tell when someone has edited it.
    check: str
    # By part. A part that was forgotten is missing.
    drawers: dict[Count, Plain] = Field(min_length=1)

    @classmethod
    def load(cls, db: sqlite3.Connection, entry: int) -> "SavedEntry":
        row = dict(entries.by_number(db, entry))
        drawers = {part["part"]: part["text"] for part in entries.parts(db, entry)}
        row["slot"] = row["slot"].hex()
        return cls(**row, drawers=drawers, check=check_of("".join(drawers.values())))

    @property
    def text(self) -> str:
        return "".join(self.drawers.values())

    @property
    def drawer_ids(self) -> list[str]:
        return [drawer_id(bytes.fromhex(self.slot), self.nth, part) for part in self.drawers]

    def particulars(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"drawers"}, exclude_defaults=True)

    def or_as_edited(self, path: str, line: int) -> "SavedEntry | Note":
        """An edited entry is no longer what its speaker said, so it becomes a note."""
        if self.check == check_of(self.text):
            return self
        return Note(self.text, self.wing, self.room, self.authored_at, path, line)

    def is_known(self, db: sqlite3.Connection) -> bool:
        """Say whether the palace holds this entry, or did until it was forgotten."""
        return self._is_stored(db) or tombstones.has_slot(db, bytes.fromhex(self.slot)) or self._is_pruned(db)

    def _is_pruned(self, db: sqlite3.Connection) -> bool:
        return tombstones.has_name(db, tombstones.PRUNED, self.slot) and not self._is_stored(db)

    def _is_stored(self, db: sqlite3.Connection) -> bool:
        if self.copy_hash and copies.has(db, bytes.fromhex(self.copy_hash)):
            return True
        twin = entries.at(db, bytes.fromhex(self.slot), self.nth)
        # A hook's account and a transcript's are one entry. Two records with the same words are two.
        return twin is not None and bool(
            self.from_hook or twin["from_hook"] or not (self.copy_hash and twin["has_copy"])
        )

    def _is_forgotten(self, db: sqlite3.Connection) -> bool:
        is_result = self.kind in RESULT_KINDS
        content = Content(self.role, self.kind, self.text, call_id=self.call_id, is_result=is_result)
        origin = Origin(self.authored_at, None if self.from_hook else self.slot, self.session_id)
        return tombstones.bars(db, bytes.fromhex(self.slot), content, origin)

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        db = filing.db
        if tombstones.exist(db) and (self._is_forgotten(db) or self._is_pruned(db)):
            return Skip(FORGOTTEN)
        if self._is_stored(db):
            return Skip(DUPLICATE)
        return None if self.add(filing, wing_override) else Skip("empty")

    def add(self, filing: Filing, wing_override: str | None) -> int | None:
        """Store it whatever the palace has had, and return its number unless it is empty."""
        db, slot = filing.db, bytes.fromhex(self.slot)
        nth = entries.next_nth(db, slot) if entries.at(db, slot, self.nth) else self.nth
        drawers = _masked(self.drawers)
        if not (chars := sum(map(len, drawers.values()))):
            return None
        columns = self.model_dump(exclude={"copy_hash", "check", "drawers", "outdated"}) | {
            "slot": slot,
            "nth": nth,
            "wing": former_wings.current(filing.db, wing_override or self.wing),
            "room": storable(self.room),
            "kind": self.kind.value,
            "target": self.target and storable(self.target, "tool"),
            "chars": chars,
        }
        entry = entries.add(db, columns)
        if self.copy_hash:
            copies.add(db, bytes.fromhex(self.copy_hash))
            copies.own(db, entry, bytes.fromhex(self.copy_hash))
        for part, text in sorted(drawers.items()):
            drawer = filing.add_drawer(entry, drawer_id(slot, nth, part), part, text, self.role, self.kind)
            if self.outdated:
                db.execute("INSERT INTO outdated (drawer) VALUES (?)", (drawer,))
        if self.kind == Kind.FILE:
            # The file may have moved on since the export, so the next mine must compare them.
            db.execute("DELETE FROM file_versions WHERE path = ?", (self.source_file,))
        return entry


@dataclass(frozen=True)
class Ending:
    """A person's word that an exported entry no longer holds."""

    entry: SavedEntry

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        copy, slot = bytes.fromhex(self.entry.copy_hash or ""), bytes.fromhex(self.entry.slot)
        return None if entries.outdate(filing.db, copy, slot, self.entry.nth) else Skip(DUPLICATE)


@dataclass(frozen=True)
class Note:
    """What a person wrote into an export."""

    text: str
    wing: str
    room: str
    written_at: float
    path: str
    line: int
    # Its front matter says that it no longer holds.
    has_ended: bool = False
    # Its file has words that the palace will never hold.
    is_partly_private: bool = False
    # Its first paragraph is the headings above it.
    is_headed: bool = False
    # A person typed its wing's name, and may have spelled an existing one differently.
    is_wing_typed: bool = False

    @property
    def _record_id(self) -> str:
        # The id that `remember` gives, so the same words in the same room stay one note.
        return f"note:{self.wing}:{self.room}"

    def is_known(self, db: sqlite3.Connection) -> bool:
        text = storable(self.text).strip()
        return not text or copies.has(db, digest(self._record_id, "note", None, text))

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        origin = Origin(self.written_at, self._record_id, source_file=self.path, source_line=self.line)
        content = Content("note", Kind.NOTE, self.text, self.room)
        wing = former_wings.current(filing.db, wing_override or storable(self.wing))
        if self.is_wing_typed and not wing_override:
            wing = wings.spelled(filing.db, wing) or wing
        outcome = filing.file(content, origin, wing, is_headed=self.is_headed)
        if self.has_ended:
            # It may have been filed without its forgotten lines, now or at an earlier mine.
            whole = storable(self.text)
            scopes = filing.barring_scopes(wing, origin.source_file)
            left, _ = forgotten_lines.left_of_note(filing.db, whole, origin, scopes, is_headed=self.is_headed)
            for text in {whole, left}:
                entries.outdate_slot(filing.db, slot_of(content, origin, text))
        return outcome if isinstance(outcome, Skip) else None


def check_of(text: str) -> str:
    # Editors trim the ends of lines, and that is no edit.
    return digest("\n".join(line.rstrip(" \t") for line in text.split("\n")))[:6].hex()


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _masked(drawers: dict[int, str]) -> dict[int, str]:
    """The passages stay as they are, unless today's rules find a secret in them."""
    runs = list(_runs(drawers))
    masked = [storable(run, "tool") for run in runs]
    return drawers if masked == runs else dict(enumerate(passages.split("".join(masked))))


def _runs(drawers: dict[int, str]) -> Iterator[str]:
    for _, run in groupby(enumerate(drawers), key=lambda pair: pair[1] - pair[0]):
        yield "".join(drawers[part] for _, part in run)
