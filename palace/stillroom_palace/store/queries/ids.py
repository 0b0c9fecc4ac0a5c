"""The ids that begin with what someone typed."""

import sqlite3
from collections.abc import Iterator

from stillroom_events.errors import NotFound
from stillroom_events.ids import NAMED

_BEGUN = "SELECT {0} FROM {1} WHERE {0} >= ?1 AND {0} < ?1 || char(0x10ffff) ORDER BY 1 LIMIT ?2"


def drawers(db: sqlite3.Connection, start: str, limit: int) -> list[str]:
    return _begun(db, "drawer_id", "drawers", start, limit)


def conflicts(db: sqlite3.Connection, start: str, limit: int) -> list[str]:
    """A settled conflict can be settled again."""
    both = "(SELECT conflict_id FROM conflicts UNION SELECT conflict_id FROM settlements)"
    return _begun(db, "conflict_id", both, start, limit)


def sessions(db: sqlite3.Connection, start: str, limit: int) -> list[str]:
    """Hosts' ids come in either case, and in any length."""
    if db.execute("SELECT 1 FROM entries WHERE session_id = ?", (start,)).fetchone():
        return [start]
    found = [each for each in _every_session(db) if each.lower().startswith(start.lower())]
    return sorted(found, key=len)[:limit]


def _begun(db: sqlite3.Connection, column: str, table: str, start: str, limit: int) -> list[str]:
    return [found for (found,) in db.execute(_BEGUN.format(column, table), (start.lower(), limit))]


def _every_session(db: sqlite3.Connection) -> Iterator[str]:
    """Step from one to the next in the index, so that their entries are not read."""
    query, last = "SELECT min(session_id) FROM entries WHERE session_id > ?", ""
    while last := db.execute(query, (last,)).fetchone()[0]:
        yield last


BEGINNING = {"drawer": drawers, "session": sessions, "conflict": conflicts}
# A slip of the hand is taken to leave this much right.
_NEAR_CHARS = 4


def unknown(db: sqlite3.Connection, kind: str, start: str) -> NotFound:
    near = BEGINNING[kind](db, start[:_NEAR_CHARS], NAMED)
    return NotFound(f"there is no {kind} {start!r}" + f"; did you mean {' or '.join(near)}?" * bool(near))
