"""What a fork has copied. No host names the parent, but the copies show it as they are left out."""

import sqlite3
from typing import NamedTuple

_NOTE = """
    INSERT INTO inherited
    SELECT :session, e.session_id, e.authored_at, e.authored_at FROM own_copies c JOIN entries e ON e.id = c.entry
    WHERE c.hash = :copy AND e.session_id != :session
    ON CONFLICT DO UPDATE SET first_at = min(first_at, excluded.first_at), last_at = max(last_at, excluded.last_at)
"""
_INHERITED = """
    SELECT stored_under, max(first_at, :since), last_at FROM inherited
    WHERE session_id = :session AND last_at >= :since
"""
_READ_PAST = "SELECT 1 FROM entries WHERE session_id = ? AND authored_at >= ? AND NOT from_hook"


class Stretch(NamedTuple):
    session_id: str
    first_at: float
    last_at: float


def note(db: sqlite3.Connection, session_id: str, copy: bytes) -> None:
    """Note that a session's transcript holds this copy, if another session's entry is the stored one."""
    db.execute(_NOTE, {"session": session_id, "copy": copy})


def inherited(db: sqlite3.Connection, session_id: str | None, since: float) -> list[Stretch]:
    return [Stretch(*row) for row in db.execute(_INHERITED, {"session": session_id, "since": since})]


def is_read(db: sqlite3.Connection, session_id: str | None, forked_at: float) -> bool:
    """Tell whether a fork's transcript has been filed as far as its own turns, which follow all the copies."""
    return db.execute(_READ_PAST, (session_id, forked_at)).fetchone() is not None
