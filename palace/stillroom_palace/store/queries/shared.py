"""What sharing asks of the record."""

import sqlite3
from typing import cast

_LACKS_VECTOR = """EXISTS (
    SELECT 1 FROM drawers d CROSS JOIN embeddings m ON m.drawer = d.id WHERE d.entry = e.id AND +m.vector IS NULL
)"""


def last_entry(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()[0])


def unshared(db: sqlite3.Connection, wing: str, name: str, after: int, through: int) -> list[sqlite3.Row]:
    """Return a wing's entries in this range that the server's wing `name` has not heard of."""
    query = f"""
        SELECT e.*, {_LACKS_VECTOR} AS lacks_vector, (SELECT hash FROM own_copies WHERE entry = e.id) AS copy
        FROM entries e WHERE id > ? AND id <= ? AND +wing = ?
        AND NOT EXISTS (SELECT 1 FROM shared_entries WHERE entry = e.id AND +name = ?) ORDER BY id
    """
    return db.execute(query, (after, through, wing, name)).fetchall()


def session_start(db: sqlite3.Connection, session_id: str) -> tuple[int, float]:
    """Return the number of a session's first entry, and its earliest time."""
    query = "SELECT min(id), min(authored_at) FROM entries WHERE session_id = ?"
    return cast(tuple[int, float], tuple(db.execute(query, (session_id,)).fetchone()))


def of_session(db: sqlite3.Connection, wing: str, session_id: str) -> list[int]:
    query = "SELECT id FROM entries WHERE session_id = ? AND +wing = ?"
    return [entry for (entry,) in db.execute(query, (session_id, wing))]


def held_since(db: sqlite3.Connection) -> dict[str, float]:
    """Return the time from which each held wing's things are new. None is held while sharing is off."""
    query = """
        SELECT name, max(since, json_extract(value, '$[0]')) FROM held_wings, meta WHERE key = 'sharing_began'
    """
    return dict(map(tuple, db.execute(query)))


def owner_of(db: sqlite3.Connection, copy: bytes) -> int | None:
    row = db.execute("SELECT entry FROM own_copies WHERE hash = ?", (copy,)).fetchone()
    return int(row[0]) if row else None


def stated_time(db: sqlite3.Connection, entry: int) -> float | None:
    """Return the time that an entry came with, if this machine's clock made it take another."""
    row = db.execute("SELECT stated_at FROM misdated WHERE entry = ?", (entry,)).fetchone()
    return float(row[0]) if row else None


def vectors_of(db: sqlite3.Connection, entry: int) -> list[sqlite3.Row]:
    """Return each drawer that should have a vector, with that vector if it has."""
    query = """
        SELECT d.id, d.text, v.digest, v.vector, v.positions, v.signs FROM drawers d
        CROSS JOIN embeddings m ON m.drawer = d.id LEFT JOIN vectors v ON v.id = m.vector WHERE d.entry = ?
    """
    return db.execute(query, (entry,)).fetchall()


def is_on_server(db: sqlite3.Connection, name: str, drawer_id: str) -> bool:
    query = """
        SELECT 1 FROM drawers d CROSS JOIN shared_entries s ON s.entry = d.entry
        WHERE d.drawer_id = ? AND +s.name = ? AND +s.sent IS NOT NULL
    """
    return db.execute(query, (drawer_id, name)).fetchone() is not None


def entry_of(db: sqlite3.Connection, drawer_id: str) -> int | None:
    row = db.execute("SELECT entry FROM drawers WHERE drawer_id = ?", (drawer_id,)).fetchone()
    return int(row[0]) if row else None
