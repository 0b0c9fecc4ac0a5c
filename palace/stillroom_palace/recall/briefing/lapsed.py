"""Leaving out of a quotation what no longer holds: replaced or withdrawn decisions, and resolved blockers."""

import re
import sqlite3

from stillroom_palace.recall.briefing.items import Scope, text_of

# Stands in for each character that is left out, so that positions in the text stay true.
_BLANK = "\uffff"
_BLANKS = re.compile(f"{_BLANK}[{_BLANK}\\s.,;]*")
# A condition on `supersessions x`. What was chosen on another branch may never be merged into this one.
REPLACED_HERE = """NOT EXISTS (
    SELECT 1 FROM drawers old CROSS JOIN entries was ON was.id = old.entry
    CROSS JOIN drawers new ON new.id = x.successor CROSS JOIN entries now ON now.id = new.entry
    WHERE old.id = x.drawer AND was.branch = :branch AND now.branch != :branch AND now.session_id != was.session_id
)"""
# A condition on `loose_ends l`.
RESOLVED = """EXISTS (
    SELECT 1 FROM drawers r CROSS JOIN entries told ON told.id = r.entry WHERE r.id = l.resolver AND NOT told.rewound
)"""
# Within one session, a problem and its fix are the story of that session, and both are kept.
_SPANS = f"""
    SELECT d.part, x.start, c.end FROM drawers d CROSS JOIN supersessions x ON x.drawer = d.id
    CROSS JOIN claims c ON c.drawer = x.drawer AND c.start = x.start WHERE d.entry = :entry AND {REPLACED_HERE}
    UNION ALL
    SELECT d.part, w.start, w.end FROM drawers d CROSS JOIN withdrawn w ON w.drawer = d.id WHERE d.entry = :entry
    UNION ALL
    SELECT d.part, l.start, l.end FROM drawers d CROSS JOIN loose_ends l ON l.drawer = d.id
    CROSS JOIN drawers r ON r.id = l.resolver CROSS JOIN entries e ON e.id = r.entry
    WHERE d.entry = :entry AND NOT e.rewound AND (:session IS NULL OR e.session_id IS NOT :session)
"""


def standing_text(scope: Scope, entry: sqlite3.Row) -> str:
    """Return an entry's text without what has lapsed; nothing, if that is all of it."""
    if not (spans := _spans(scope, entry)):
        return text_of(scope.db, entry)
    parts = scope.rows("SELECT part, text FROM drawers WHERE entry = :entry ORDER BY part", entry=entry["id"])
    return marked("".join(_blanked(part, spans) for part in parts))


def blanked(scope: Scope, drawer: sqlite3.Row) -> str:
    """Return a drawer's text at its full length, for `marked` to finish once it is cut to size."""
    return _blanked(drawer, _spans(scope, drawer))


def marked(text: str) -> str:
    if _BLANK not in text:
        return text
    rest = _BLANKS.sub("[…] ", text).strip()
    return rest if re.search(r"\w{4}|[^\W\x00-\x7f]", rest) else ""


def _spans(scope: Scope, entry: sqlite3.Row) -> list[sqlite3.Row]:
    return scope.rows(_SPANS, entry=entry["id"], session=entry["session_id"])


def _blanked(drawer: sqlite3.Row, spans: list[sqlite3.Row]) -> str:
    text: str = drawer["text"]
    for part, start, end in spans:
        if part == drawer["part"]:
            text = text[:start] + _BLANK * (end - start) + text[end:]
    return text
