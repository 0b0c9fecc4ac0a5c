"""What was decided, noted or left open in so many words."""

import sqlite3

from stillroom_palace.briefing import lapsed
from stillroom_palace.briefing.items import Item, Section, latest, quote
from stillroom_palace.curation.wording import Category, Voice, is_passing, meant
from stillroom_palace.entries import Kind
from stillroom_palace.quoting import disputed
from stillroom_palace.store.drawers import RIVALS

# A user's message this short is quoted whole, because the rest of it is the context.
SHORT_MESSAGE = 220
_FROM_ONE_DRAWER = 5

_COLUMNS = """
    e.id, e.kind, e.role, e.session_id, e.authored_at, e.chars, d.drawer_id, d.part, d.text, s.start, s.end, s.voice
"""
# A statement stands until it is resolved or withdrawn, or every claim in it is replaced.
_STANDS = """
    NOT EXISTS (SELECT 1 FROM withdrawn w WHERE w.drawer = s.drawer AND w.start <= s.start AND w.end >= s.end) AND
    NOT EXISTS (SELECT 1 FROM loose_ends l WHERE l.drawer = s.drawer AND l.start = s.start AND l.resolver)
    AND NOT coalesce((
        SELECT min(x.successor IS NOT NULL) FROM claims c LEFT JOIN supersessions x USING (drawer, start)
        WHERE c.drawer = s.drawer AND c.start >= s.start AND c.start < s.end
    ), 0)
"""
_PREFERENCES = f"""
    SELECT {_COLUMNS} FROM preferences p CROSS JOIN statements s USING (drawer, start)
    CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
    WHERE p.wing = :wing AND e.wing = :wing AND {_STANDS} ORDER BY p.authored_at DESC, p.drawer DESC LIMIT 20
"""
_LATEST = f"""
    SELECT {_COLUMNS}
    FROM statements s CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
    WHERE s.wing = :wing AND e.wing = :wing AND s.category = :category AND s.voice = :voice AND s.firm = :firm
    AND {_STANDS} AND NOT EXISTS (SELECT 1 FROM preferences p WHERE p.drawer = s.drawer AND p.start = s.start)
    ORDER BY s.authored_at DESC, s.drawer DESC, s.start DESC LIMIT :limit
"""
# "Bump the limit to 5" is not worded as a decision, but it is one if it replaced another.
_REVERSALS = f"""
    SELECT {_COLUMNS} FROM (SELECT DISTINCT successor FROM supersessions) r
    CROSS JOIN claims s ON s.drawer = r.successor
    CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
    WHERE e.wing = :wing AND s.voice = 'user' AND e.kind != 'note'
    AND NOT EXISTS (SELECT 1 FROM supersessions x WHERE x.drawer = s.drawer AND x.start = s.start)
    AND NOT EXISTS (SELECT 1 FROM statements t WHERE t.drawer = s.drawer AND s.start >= t.start AND s.start < t.end)
    ORDER BY e.authored_at DESC, s.drawer DESC, s.start DESC LIMIT 20
"""
_PINNED = """
    SELECT e.id, e.role, e.session_id, e.authored_at, d.drawer_id, d.part, d.text
    FROM standing s CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
    WHERE s.pinned AND e.wing = ? AND e.kind IN ('note', 'message') AND e.agent_id IS NULL
    AND d.id NOT IN (SELECT drawer FROM outdated) ORDER BY e.authored_at DESC, d.id DESC LIMIT 40
"""
_SPEAKERS = {Kind.FEEDBACK: "user, answering the assistant", Kind.PLAN: "assistant's plan"}


def speaker_of(statement: sqlite3.Row) -> str:
    is_accepted = (statement["role"], statement["voice"]) == ("assistant", "user")
    return "assistant, accepted by the user" if is_accepted else str(statement["voice"])


def notes(db: sqlite3.Connection, wing: str, but: set[str]) -> list[Item]:
    found = [note for note in latest(db, wing, Kind.NOTE, "note", 25) if note["drawer_id"] not in but]
    texts = [(note, lapsed.standing_text(db, note)) for note in found]
    return [quote(Section.DECIDED, note, _named(db, note, "note"), text, 130) for note, text in texts if text]


def pinned(db: sqlite3.Connection, wing: str) -> list[Item]:
    texts = [(row, lapsed.marked(lapsed.blanked(db, row))) for row in db.execute(_PINNED, (wing,)).fetchall()]
    return [
        quote(Section.PINNED, row, _named(db, row, row["role"]), text, 130, row["part"])
        for row, text in texts
        if text
    ]


def preferences(db: sqlite3.Connection, wing: str) -> list[Item]:
    return _items(db, Section.PREFERRED, db.execute(_PREFERENCES, {"wing": wing}).fetchall())


def decisions(db: sqlite3.Connection, wing: str, voice: Voice, *, firm: bool) -> list[Item]:
    rows = _statements(db, wing, Category.DECISION, voice, firm)
    if voice == "user" and firm:
        rows += db.execute(_REVERSALS, {"wing": wing})
        rows.sort(key=lambda row: -row["authored_at"])
    return _items(db, Section.DECIDED, rows)


def open_items(db: sqlite3.Connection, wing: str, sessions: list[str | None]) -> list[Item]:
    """Return what the user left open lately, then what the assistant did as it ended a turn."""
    found = [
        row
        for voice in ("user", "assistant")
        for firm in (True, False)
        for row in _statements(db, wing, Category.OPEN, voice, firm)
        if (voice == "user" and firm) or (row["session_id"] in sessions and _stands(db, wing, row, firm))
    ]
    return _items(db, Section.OPEN, found)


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


def _named(db: sqlite3.Connection, row: sqlite3.Row, speaker: str) -> str:
    found = db.execute(f"SELECT {RIVALS} FROM drawers d WHERE d.drawer_id = ?", (row["drawer_id"],))
    return disputed(speaker, found.fetchone()["rivals"])


def _items(db: sqlite3.Connection, section: Section, rows: list[sqlite3.Row]) -> list[Item]:
    by_drawer: dict[str, list[sqlite3.Row]] = {}
    for row in rows:
        by_drawer.setdefault(row["drawer_id"], []).append(row)
    items = [_item(db, section, sorted(found, key=lambda row: row["start"])) for found in by_drawer.values()]
    return [item for item in items if item.quotation.text]


def _item(db: sqlite3.Connection, section: Section, rows: list[sqlite3.Row]) -> Item:
    """Quote the statements of one drawer together, marking what is left out between them."""
    first, text = rows[0], lapsed.blanked(db, rows[0])
    speaker = _SPEAKERS.get(first["kind"]) or speaker_of(first)
    is_short = speaker == "user" and first["chars"] <= SHORT_MESSAGE and "\n" not in text.strip()
    # What stands beside a preference is no preference, and what holds for tonight is no decision.
    if not is_short or section is Section.PREFERRED or is_passing(meant(text)):
        quoted, end = "", first["start"]
        for row in rows[:_FROM_ONE_DRAWER]:
            gap = text[end : row["start"]]
            quoted += (gap if len(gap) < 8 else " […] ") + text[row["start"] : row["end"]]
            end = row["end"]
        text = quoted
    return quote(
        section,
        first,
        _named(db, first, speaker),
        lapsed.marked(text),
        80 + 30 * min(len(rows), _FROM_ONE_DRAWER),
        first["part"],
    )
