"""Leaving out of a quotation what no longer holds: replaced or withdrawn decisions, and resolved blockers."""

import re
import sqlite3

from stillroom_palace.briefing.items import text_of

# Stands in for each character that is left out, so that positions in the text stay true.
_BLANK = "\uffff"
_BLANKS = re.compile(f"{_BLANK}[{_BLANK}\\s.,;]*")
# Within one session, a problem and its fix are the story of that session, and both are kept.
_SPANS = """
    SELECT d.part, s.start, c.end FROM drawers d CROSS JOIN supersessions s ON s.drawer = d.id
    CROSS JOIN claims c ON c.drawer = s.drawer AND c.start = s.start WHERE d.entry = :entry
    UNION ALL
    SELECT d.part, w.start, w.end FROM drawers d CROSS JOIN withdrawn w ON w.drawer = d.id WHERE d.entry = :entry
    UNION ALL
    SELECT d.part, l.start, l.end FROM drawers d CROSS JOIN loose_ends l ON l.drawer = d.id
    CROSS JOIN drawers r ON r.id = l.resolver CROSS JOIN entries e ON e.id = r.entry
    WHERE d.entry = :entry AND (:session IS NULL OR e.session_id IS NOT :session)
"""


def standing_text(db: sqlite3.Connection, entry: sqlite3.Row) -> str:
    """Return an entry's text without what has lapsed; nothing, if that is all of it."""
    if not (spans := _spans(db, entry)):
        return text_of(db, entry)
    parts = db.execute("SELECT part, text FROM drawers WHERE entry = ? ORDER BY part", (entry["id"],))
    return marked("".join(_blanked(part, spans) for part in parts))


def blanked(db: sqlite3.Connection, drawer: sqlite3.Row) -> str:
    """Return a drawer's text at its full length, for `marked` to finish once it is cut to size."""
    return _blanked(drawer, _spans(db, drawer))


def marked(text: str) -> str:
    if _BLANK not in text:
        return text
    rest = _BLANKS.sub("[…] ", text).strip()
    return rest if re.search(r"\w{4}|[^\W\x00-\x7f]", rest) else ""


def _spans(db: sqlite3.Connection, entry: sqlite3.Row) -> list[sqlite3.Row]:
    return db.execute(_SPANS, {"entry": entry["id"], "session": entry["session_id"]}).fetchall()


def _blanked(drawer: sqlite3.Row, spans: list[sqlite3.Row]) -> str:
    text: str = drawer["text"]
    for part, start, end in spans:
        if part == drawer["part"]:
            text = text[:start] + _BLANK * (end - start) + text[end:]
    return text
