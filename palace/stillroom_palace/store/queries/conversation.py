"""A session's entries in the order in which they happened. Here `id` is an entry's number."""

import sqlite3

from stillroom_palace.store.drawers import thread_of
from stillroom_palace.store.forks import Stretch
from stillroom_palace.store.queries.record import first

# An entry `e` with one of its drawers `d`: all that it takes to quote it.
QUOTABLE = """
    e.id, d.entry, e.wing, e.role, e.kind, e.session_id, e.authored_at, e.tool, e.target, e.call_id, e.chars,
    e.branch, e.headless, e.author, d.drawer_id, d.part, d.text
"""
_HEAD = "CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0"


def latest(
    db: sqlite3.Connection,
    wing: str,
    kind: str,
    role: str,
    limit: int,
    session_id: str | None = None,
    *,
    headless: bool | None = None,
    colleagues: bool = False,
) -> list[sqlite3.Row]:
    """Return entries of the main conversation with their first drawer, newest first. None was rewound.

    Without a session they are one's own, unless `colleagues` is set.
    """
    index, whose = "main_in_wing", "" if colleagues else "AND e.author IS NULL"
    if session_id:
        index, whose = "main_in_session", "AND e.session_id = :session"
    query = f"""
        SELECT {QUOTABLE} FROM entries e INDEXED BY {index} {_HEAD}
        WHERE e.wing = :wing AND e.kind = :kind AND e.role = :role AND e.agent_id IS NULL {whose}
        AND NOT e.rewound AND e.headless = coalesce(:headless, e.headless)
        ORDER BY e.authored_at DESC, e.id DESC LIMIT :limit
    """
    values = {"wing": wing, "kind": kind, "role": role, "limit": limit, "session": session_id}
    return db.execute(query, {**values, "headless": headless}).fetchall()


def parts(db: sqlite3.Connection, entry: int, at_each_end: int | None = None) -> dict[int, str]:
    """Return the texts of an entry's drawers by their part, in order: all, or so many at each end."""
    query = "SELECT part, text FROM drawers WHERE entry = ? ORDER BY part {} LIMIT ?"
    rows = db.execute(query.format("ASC"), (entry, at_each_end or -1)).fetchall()
    if at_each_end:
        rows += db.execute(query.format("DESC"), (entry, at_each_end)).fetchall()[::-1]
    return dict(rows)


def work_after(db: sqlite3.Connection, entry: sqlite3.Row, limit: int) -> sqlite3.Cursor:
    """Return the edits, calls and prompts that followed an entry in its session. None was rewound."""
    query = f"""
        SELECT e.kind, e.tool, e.target, d.text FROM entries e INDEXED BY entries_in_session {_HEAD}
        WHERE e.session_id = :session_id AND e.authored_at >= :authored_at AND NOT e.rewound
        AND (e.authored_at, e.id) > (:authored_at, :id)
        AND (e.kind IN ('edit', 'call') OR e.kind = 'message' AND e.role = 'user' AND e.agent_id IS NULL)
        ORDER BY e.authored_at, e.id LIMIT :limit
    """
    return db.execute(query, dict(entry, limit=limit))


def roles_after(db: sqlite3.Connection, drawer: sqlite3.Row, limit: int) -> list[str]:
    """Return who came next in a drawer's conversation, thinking aside."""
    query = """
        SELECT role FROM entries INDEXED BY entries_in_session
        WHERE session_id = :session_id AND agent_id IS :agent_id AND kind != 'thinking'
        AND authored_at >= :authored_at AND (authored_at, id) > (:authored_at, :entry)
        ORDER BY authored_at, id LIMIT :limit
    """
    return [role for (role,) in db.execute(query, dict(drawer, limit=limit))]


def drawers_beside(
    db: sqlite3.Connection, session_id: str, at: float, limit: int, *, later: bool
) -> list[sqlite3.Row]:
    """Return the main conversation's drawers after a time, or up to it, nearest first."""
    side, order = (">", "ASC") if later else ("<=", "DESC")
    query = f"""
        SELECT d.text, e.role, e.kind FROM entries e CROSS JOIN drawers d ON d.entry = e.id
        WHERE e.session_id = ? AND e.agent_id IS NULL AND e.authored_at {side} ?
        ORDER BY e.authored_at {order}, e.id {order}, d.part LIMIT ?
    """
    return db.execute(query, (session_id, at, limit)).fetchall()


def last_texts(db: sqlite3.Connection, stretch: Stretch, limit: int, *, talk: bool = False) -> list[str]:
    """Return the main conversation's texts in a stretch, newest first: all, or its messages and plans."""
    kinds = "AND kind IN ('message', 'plan')" if talk else ""
    query = f"""
        SELECT text FROM entries e JOIN drawers d ON d.entry = e.id WHERE session_id = ? {kinds}
        AND agent_id IS NULL AND authored_at BETWEEN ? AND ? ORDER BY authored_at DESC LIMIT ?
    """
    return [text for (text,) in db.execute(query, (*stretch, limit))]


def has_replied(db: sqlite3.Connection, session_id: str, until: float) -> bool:
    query = "SELECT 1 FROM entries WHERE session_id = ? AND authored_at BETWEEN 0 AND ? AND role != 'user'"
    return bool(first(db.execute(query, (session_id, until))))


def thread(db: sqlite3.Connection, drawer: sqlite3.Row) -> list[int]:
    """Return the numbers of all drawers in this one's conversation, in reading order."""
    query = f"""
        SELECT d.id FROM entries e JOIN drawers d ON d.entry = e.id WHERE {thread_of(drawer)}
        ORDER BY e.authored_at, e.id, d.part
    """
    return [number for (number,) in db.execute(query, dict(drawer))]
