"""Filing an entry exactly once, whichever way and however often it arrives.

What runs for every entry avoids RETURNING and OR REPLACE. They open a savepoint, and at each one FTS5 writes out
what it has buffered.
"""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import cast

from stillroom_palace.model import passages, terms
from stillroom_palace.model.entries import (
    UNNAMED_AGENT,
    Content,
    Kind,
    Origin,
    Skip,
    digest,
    masked,
    storable,
    stored_text,
    well_formed,
)
from stillroom_palace.model.foresight import foreseeable
from stillroom_palace.store import (
    backlog,
    copies,
    entries,
    forgotten_lines,
    forks,
    former_wings,
    keywords,
    marks,
    tombstones,
)

DUPLICATE = "already_stored"
FORGOTTEN = "forgotten"
_TWIN = "SELECT * FROM entries WHERE slot = ? AND from_hook != ? ORDER BY nth LIMIT 1"
_TOLD_ELSEWHERE = """
    SELECT 1 FROM entries WHERE session_id = ?1 AND +kind = ?2 AND +target IS ?3 AND (?3 IS NOT NULL OR tool = ?4)
    AND source_file IS NOT ?5
"""
_OWNER = "SELECT e.* FROM own_copies c CROSS JOIN entries e ON e.id = c.entry WHERE c.hash = ?"


@dataclass(frozen=True, slots=True)
class Filed:
    drawer_id: str
    drawers: int
    wing: str
    room: str
    kind: str
    tool: str | None
    text: str


class Filing:
    """One write transaction. `touched` collects the drawers whose in-memory copy must follow the commit."""

    def __init__(self, db: sqlite3.Connection, embed_roles: Collection[str]) -> None:
        self.db = db
        self.touched: set[int] = set()
        self._embed_roles = embed_roles
        self._anything_forgotten = tombstones.exist(db)
        self._rooms: dict[str, str] = {}
        self._merged = former_wings.successors(db)

    def file(self, content: Content, origin: Origin, wing: str, *, is_headed: bool = False) -> Filed | Skip:
        """`is_headed` says of a mined note that its first paragraph is the headings above it."""
        text, wing = stored_text(content), self._merged.get(wing, wing)
        if not text.strip():
            return Skip("recalled_memory" if content.text.strip() else "empty")
        if content.relayed_from:
            if not copies.add(self.db, digest(origin.record_id, content.relayed_from, text.strip())):
                return Skip(DUPLICATE)
            # Like a hook's copy, it stands in for the subagent's own record until that is read.
            origin = replace(origin, record_id=None, agent_id=content.relayed_from)
        if self._anything_forgotten and content.kind == Kind.NOTE and not self.has_had(content, origin):
            text, origin = self._left_of_note(content, origin, text, wing, is_headed=is_headed)
        return self._file_once(content, origin, text, wing) if text else Skip(FORGOTTEN)

    def _left_of_note(
        self, content: Content, origin: Origin, text: str, wing: str, *, is_headed: bool
    ) -> tuple[str, Origin]:
        """Return a note without its forgotten lines, and where that starts."""
        scopes = self.barring_scopes(wing, origin.source_file)
        left, moved = forgotten_lines.left_of_note(self.db, text, origin, scopes, is_headed=is_headed)
        if left != text:
            # By its copy an export knows that the note has been read, and by its slot `remember` lets it in.
            whole = slot_of(content, origin, text)
            copies.add(self.db, copy_of(content, origin, whole, text))
            tombstones.bury(self.db, whole, content, origin)
        return left, moved

    def _file_once(self, content: Content, origin: Origin, text: str, wing: str) -> Filed | Skip:
        slot = slot_of(content, origin, text)
        is_new = copies.add(self.db, copy := copy_of(content, origin, slot, text))
        if self._anything_forgotten:
            if tombstones.bars(self.db, slot, replace(content, text=text), origin):
                return Skip(FORGOTTEN)
            if content.is_result and tombstones.has_call(self.db, content.call_id or ""):
                content = tombstones.without_call(content)
        if not is_new:
            self._learn_from_repeat(origin, slot, copy)
            return Skip(DUPLICATE)
        nth = entries.next_nth(self.db, slot)
        is_joined = nth and self._join_twin(slot, copy, content, origin, text)
        if is_joined or (origin.record_id is None and copies.has(self.db, slot)):
            return Skip(DUPLICATE)
        if content.retold and self._is_told_elsewhere(content, origin):
            return Skip(DUPLICATE)
        entry = self._add_entry(slot, nth, content, origin, wing, len(text))
        copies.own(self.db, entry, copy)
        names = self._add_drawers(entry, slot, nth, content, text)
        return Filed(names[0], len(names), wing, content.room, content.kind.value, content.tool, text)

    def _is_told_elsewhere(self, content: Content, origin: Origin) -> bool:
        target = content.target and storable(content.target, content.speaker)
        told = (origin.session_id, content.kind.value, target, content.tool, origin.source_file)
        return self.db.execute(_TOLD_ELSEWHERE, tuple(map(_plain, told))).fetchone() is not None

    def _learn_from_repeat(self, origin: Origin, slot: bytes, copy: bytes) -> None:
        if origin.record_id is not None:
            self._yield_to_fork(slot)
            self._note_copy(origin, copy)
            self._mark_copy(origin, copy)

    def barring_scopes(self, wing: str, path: str | None) -> list[str]:
        """Return the scopes in which lines were forgotten that this file may not bring back."""
        return (
            forgotten_lines.Scopes.of(wing, path).in_use(self.db) if self._anything_forgotten and path else []
        )

    def has_had(self, content: Content, origin: Origin) -> bool:
        """What has been here as a whole is stored or forgotten as a whole."""
        text = stored_text(content)
        slot = slot_of(content, origin, text)
        return copies.has(self.db, copy_of(content, origin, slot, text)) or tombstones.has_slot(self.db, slot)

    def knows_slot(self, content: Content, origin: Origin) -> bool:
        """Tell whether this call, or these words of this speaker, are stored or were forgotten."""
        slot = slot_of(content, origin, stored_text(content))
        return bool(entries.next_nth(self.db, slot)) or tombstones.has_slot(self.db, slot)

    def pass_over(self, content: Content, origin: Origin) -> None:
        """Store nothing of it, but notice if it is a fork's copy of something that is stored."""
        text = stored_text(content)
        self._note_copy(origin, copy_of(content, origin, slot_of(content, origin, text), text))

    def allow_again(self, content: Content, origin: Origin) -> None:
        """Let in a note that was forgotten, in whole or in part, because it is being filed on purpose."""
        text = stored_text(content)
        slot = slot_of(content, origin, text)
        if tombstones.lift(self.db, slot):
            self.db.execute("DELETE FROM copies WHERE hash = ?", (copy_of(content, origin, slot, text),))
            for entry in entries.in_slot(self.db, slot):
                self.remove(entry["id"])

    def revise(self, changed: Collection[int]) -> None:
        """Have the passes and the in-memory copy follow a change to these entries' time or speaker."""
        marks.read_again(self.db, changed)
        self.touched.update(row["id"] for entry in changed for row in entries.parts(self.db, entry))

    def _note_copy(self, origin: Origin, copy: bytes) -> None:
        if origin.session_id:
            forks.note(self.db, well_formed(origin.session_id), copy)

    def _mark_copy(self, origin: Origin, copy: bytes) -> None:
        """The stored one may have come from an export that had no marks. A fork's copy says nothing of it."""
        if origin.branch or origin.headless:
            for entry in self.db.execute(_OWNER, (copy,)).fetchall():
                if entry["session_id"] == origin.session_id and not (entry["branch"] or entry["headless"]):
                    marks.confirm(self.db, entry, origin)

    def _yield_to_fork(self, slot: bytes) -> None:
        """A record that a fork's transcript filed first lies in the fork's slot, where no hook looks.

        So the hook's copy goes if it is here, and the slot is marked as a copy in case it is still to come.
        """
        entry = self.db.execute("SELECT id, from_hook FROM entries WHERE slot = ?", (slot,)).fetchone()
        if (entry is None or entry["from_hook"]) and copies.add(self.db, slot) and entry:
            self.remove(entry["id"])

    def remove(self, entry: int) -> None:
        self.remove_drawers(entry)
        self.db.execute("DELETE FROM entries WHERE id = ?", (entry,))

    def remove_drawers(self, entry: int) -> None:
        drawers = entries.parts(self.db, entry)
        self.db.execute("DELETE FROM drawers WHERE entry = ?", (entry,))
        for drawer in drawers:
            keywords.remove(self.db, drawer["id"], drawer["text"])
            self.touched.add(drawer["id"])

    def _join_twin(self, slot: bytes, copy: bytes, content: Content, origin: Origin, text: str) -> bool:
        """Join a hook's and a transcript's account, if both are here: the latter's position, and the fuller text."""
        if not (twin := self.db.execute(_TWIN, (slot, origin.record_id is None)).fetchone()):
            return False
        if origin.record_id is not None:
            at = origin.authored_at if origin.dated else twin["authored_at"]
            entries.change(self.db, twin["id"], **_position(origin) | {"authored_at": at})
            marks.confirm(self.db, twin, origin)
            self.db.execute("INSERT OR REPLACE INTO own_copies VALUES (?, ?)", (twin["id"], copy))
        self.touched.update(drawer["id"] for drawer in entries.parts(self.db, twin["id"]))
        if content.call_id and len(text) > twin["chars"]:
            self.remove_drawers(twin["id"])
            entries.change(self.db, twin["id"], chars=len(text))
            self._add_drawers(twin["id"], slot, twin["nth"], content, text)
        return True

    def _add_entry(
        self, slot: bytes, nth: int, content: Content, origin: Origin, wing: str, chars: int
    ) -> int:
        columns = _position(origin) | {
            "slot": slot,
            "nth": nth,
            "wing": well_formed(wing),
            "room": self._storable_room(content.room),
            "role": content.role,
            "kind": content.kind.value,
            "agent_id": _plain(origin.agent_id),
            "tool": _plain(content.tool),
            "target": content.target and storable(content.target, content.speaker),
            "call_id": _plain(content.call_id),
            "chars": chars,
            "branch": marks.branch_of(origin),
            "headless": bool(origin.headless),
            "rewound": marks.is_rewound_agent(self.db, _plain(origin.session_id), _plain(origin.agent_id)),
        }
        return entries.add(self.db, columns)

    def _storable_room(self, room: str) -> str:
        if room not in self._rooms:
            self._rooms[room] = storable(room)
        return self._rooms[room]

    def _add_drawers(self, entry: int, slot: bytes, nth: int, content: Content, text: str) -> list[str]:
        parts = _passages(text, content.kind)
        names = [drawer_id(slot, nth, part) for part in range(len(parts))]
        for part, spaced in enumerate(_terms(text, content.kind)):
            self.add_drawer(entry, names[part], part, parts[part], content.role, content.kind, spaced)
        return names

    def add_drawer(
        self, entry: int, name: str, part: int, text: str, role: str, kind: str, spaced: str = ""
    ) -> int:
        values = (name, entry, part, len(text), text)
        drawer = cast(
            int, self.db.execute("INSERT INTO drawers VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid
        )
        keywords.add(self.db, drawer, text, spaced)
        backlog.plan(self.db, drawer, role, kind, part, self._embed_roles)
        self.touched.add(drawer)
        return drawer


def foresee(contents: Collection[Content], *, with_terms: bool) -> None:
    """Make the costly calls that filing these will make. None of them needs the palace."""
    for content in contents:
        masked(content.text, content.speaker)
        storable(content.target or "", content.speaker)
    # One sort of work at a time, so that its tables stay in the processor's cache.
    for text, kind in [(stored_text(content), content.kind) for content in contents]:
        (_terms if with_terms else _cuts)(text, kind)


@foreseeable
def _cuts(text: str, kind: Kind) -> list[int]:
    """Not the passages themselves, which a scout would have to send."""
    limit = passages.FILE_DRAWER_CHARS if kind == Kind.FILE else passages.DRAWER_CHARS
    return [0, *accumulate(map(len, passages.split(text, limit)))]


def _passages(text: str, kind: Kind) -> list[str]:
    return [text[start:end] for start, end in pairwise(_cuts(text, kind))]


@foreseeable
def _terms(text: str, kind: Kind) -> list[str]:
    return list(map(terms.spaced, _passages(text, kind)))


def _position(origin: Origin) -> dict[str, object]:
    return {
        "from_hook": origin.record_id is None,
        "session_id": _plain(origin.session_id),
        "authored_at": origin.authored_at,
        "source_file": _plain(origin.source_file),
        "source_line": origin.source_line,
    }


def slot_of(content: Content, origin: Origin, text: str) -> bytes:
    """Hooks know a tool call by its id, but a message only by its words."""
    if content.call_id:
        return digest(origin.session_id, content.call_id, content.is_result)
    # A subagent keeps its id in a fork of its session. Old transcripts give it none.
    speaker = (origin.agent_id != UNNAMED_AGENT and origin.agent_id) or origin.session_id or origin.record_id
    return digest(speaker, _sender(content), text.strip())


def is_forgotten_prompt(db: sqlite3.Connection, session_id: str | None, text: str) -> bool:
    slot = slot_of(Content("user", Kind.MESSAGE, text), Origin(0, None, session_id), text)
    return tombstones.has_name(db, "session", session_id) or tombstones.has_slot(db, slot)


def copy_of(content: Content, origin: Origin, slot: bytes, text: str) -> bytes:
    return digest(
        origin.record_id or slot.hex() + origin.turn, _sender(content), content.call_id, text.strip()
    )


def _sender(content: Content) -> str:
    return "user" if content.in_users_name else content.role


def drawer_id(slot: bytes, nth: int, part: int) -> str:
    return digest(slot.hex(), nth, part)[:8].hex()


def _plain(text: str | None) -> str | None:
    return text and well_formed(text)
