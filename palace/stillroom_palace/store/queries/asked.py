"""What the user asked for, with the drawers in which they did. A colleague's requests are not among them."""

import sqlite3

from stillroom_palace.store.queries.record import first

_BY_A_PERSON = "e.agent_id IS NULL AND NOT e.headless AND NOT e.rewound AND e.author IS NULL"
_REQUESTS = "SELECT r.*, d.drawer_id, d.entry, d.text, e.session_id, e.authored_at, e.kind, e.chars"


def in_wing(db: sqlite3.Connection, wing: str, newest: int, *, whole: bool) -> list[sqlite3.Row]:
    """Return the whole requests, or the clauses, in so many of the newest prompts and refusals, newest first."""
    latest = f"SELECT * FROM entries e WHERE wing = ?1 AND {{}} AND {_BY_A_PERSON} ORDER BY authored_at DESC LIMIT ?2"
    prompts, refusals = (
        latest.format("kind = 'message' AND role = 'user'"),
        latest.format("kind = 'feedback'"),
    )
    query = f"""
        {_REQUESTS} FROM (SELECT * FROM ({prompts}) UNION ALL SELECT * FROM ({refusals})) e
        CROSS JOIN drawers d ON d.entry = e.id CROSS JOIN requests r ON r.drawer = d.id
        WHERE r.whole = ?3 ORDER BY e.authored_at DESC, d.drawer_id, r.start
    """
    return db.execute(query, (wing, newest, whole)).fetchall()


def in_drawer(db: sqlite3.Connection, drawer: int) -> sqlite3.Row | None:
    """Return the whole request that a drawer opens."""
    query = f"""
        {_REQUESTS} FROM requests r JOIN drawers d ON d.id = r.drawer JOIN entries e ON e.id = d.entry
        WHERE r.drawer = ? AND r.whole
    """
    return first(db.execute(query, (drawer,)))


def again(db: sqlite3.Connection, wing: str, kind: str) -> sqlite3.Cursor:
    """Return the evidence of a wing's habits or routines, lesson by lesson. `text` is what was asked or run."""
    query = f"""
        SELECT r.*, d.drawer_id, e.session_id, e.authored_at,
            iif(r.part = 'ran', e.target, substr(d.text, r.start + 1, r.end - r.start)) AS text
        FROM recurrences r CROSS JOIN drawers d ON d.id = r.drawer CROSS JOIN entries e ON e.id = d.entry
        WHERE r.wing = ? AND r.kind = ? AND (r.part = 'ran' OR ({_BY_A_PERSON})) ORDER BY r.lesson, r.place
    """
    return db.execute(query, (wing, kind))
