"""What was decided, noted or left open in so many words."""

import sqlite3

from stillroom_palace.briefing.items import Item, Section, latest, quote, text_of
from stillroom_palace.curation.wording import Category, Voice
from stillroom_palace.entries import Kind

# A user's message this short is quoted whole, because the rest of it is the context.
_SHORT_MESSAGE = 220
_FROM_ONE_DRAWER = 5

_LATEST = """
    SELECT e.id, e.kind, e.session_id, e.authored_at, e.chars, d.drawer_id, d.part, d.text,
           s.start, s.end, s.voice
    FROM statements s CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
    WHERE s.wing = :wing AND e.wing = :wing AND s.category = :category AND s.voice = :voice AND s.firm = :firm
    ORDER BY s.authored_at DESC, s.drawer DESC, s.start DESC LIMIT :limit
"""
_SPEAKERS = {Kind.FEEDBACK: "user, answering the assistant", Kind.PLAN: "assistant's plan"}


def notes(db: sqlite3.Connection, wing: str) -> list[Item]:
    found = latest(db, wing, Kind.NOTE, "note", 25)
    return [quote(Section.DECIDED, note, "note", text_of(db, note), 130) for note in found]


def decisions(db: sqlite3.Connection, wing: str, voice: Voice, *, firm: bool) -> list[Item]:
    return _items(Section.DECIDED, _statements(db, wing, Category.DECISION, voice, firm))


def open_items(db: sqlite3.Connection, wing: str, sessions: list[str | None]) -> list[Item]:
    """Return what the user left open lately, then what the assistant did as it ended a turn."""
    found = [
        row
        for voice in ("user", "assistant")
        for firm in (True, False)
        for row in _statements(db, wing, Category.OPEN, voice, firm)
        if (voice == "user" and firm) or (row["session_id"] in sessions and _stands(db, wing, row, firm))
    ]
    return _items(Section.OPEN, found)


def _stands(db: sqlite3.Connection, wing: str, row: sqlite3.Row, firm: bool) -> bool:
    """A remark lapses when work goes on: with any later edit, or a few if it was made outright."""
    edits = latest(db, wing, Kind.EDIT, "tool", 3 if firm else 1, row["session_id"])
    return sum(edit["authored_at"] > row["authored_at"] for edit in edits) < (3 if firm else 1)


def _statements(
    db: sqlite3.Connection, wing: str, category: Category, voice: str, firm: bool
) -> list[sqlite3.Row]:
    limit = 50 if (category, voice, firm) == (Category.DECISION, "user", True) else 12
    values = {"wing": wing, "category": category, "voice": voice, "firm": firm, "limit": limit}
    return db.execute(_LATEST, values).fetchall()


def _items(section: Section, rows: list[sqlite3.Row]) -> list[Item]:
    by_drawer: dict[str, list[sqlite3.Row]] = {}
    for row in rows:
        by_drawer.setdefault(row["drawer_id"], []).append(row)
    return [_item(section, sorted(found, key=lambda row: row["start"])) for found in by_drawer.values()]


def _item(section: Section, rows: list[sqlite3.Row]) -> Item:
    """Quote the statements of one drawer together, marking what is left out between them."""
    first, text = rows[0], rows[0]["text"]
    speaker = _SPEAKERS.get(first["kind"], first["voice"])
    if speaker != "user" or first["chars"] > _SHORT_MESSAGE or "\n" in text.strip():
        quoted, end = "", first["start"]
        for row in rows[:_FROM_ONE_DRAWER]:
            gap = text[end : row["start"]]
            quoted += (gap if len(gap) < 8 else " […] ") + text[row["start"] : row["end"]]
            end = row["end"]
        text = quoted
    return quote(section, first, speaker, text, 80 + 30 * min(len(rows), _FROM_ONE_DRAWER), first["part"])
