"""Entries that a wrong clock dated in the future, which `misdated` lists once they are noticed."""

import sqlite3
from collections.abc import Mapping

_MISDATED = "FROM misdated m CROSS JOIN entries e ON e.id = m.entry"


def later_than(db: sqlite3.Connection, limit: float) -> sqlite3.Cursor:
    """Return the number and time of each entry beyond a time."""
    return db.execute("SELECT id, authored_at FROM entries WHERE authored_at > ?", (limit,))


def latest_start(db: sqlite3.Connection, wing: str, limit: float) -> float | None:
    """Return when a person's latest session began, of those with a sound time."""
    sound = """
        FROM entries WHERE wing = ?1 AND kind = 'message' AND authored_at <= ?2 AND NOT headless
        AND id NOT IN (SELECT entry FROM misdated)
    """
    latest = f"SELECT session_id {sound} ORDER BY authored_at DESC LIMIT 1"
    query = f"SELECT min(authored_at) {sound} AND session_id = ({latest})"
    at: float | None = db.execute(query, (wing, limit)).fetchone()[0]
    return at


def unplaced_wings(db: sqlite3.Connection) -> list[sqlite3.Row]:
    """Return each wing that has entries to place, with the latest of their times."""
    return db.execute(f"SELECT wing, max(authored_at) {_MISDATED} WHERE NOT placed GROUP BY wing").fetchall()


def unplaced(db: sqlite3.Connection, wing: str) -> list[sqlite3.Row]:
    """Return `entry` and `stated_at`, latest first. A session moves as a whole, though it is filed in slices."""
    query = f"""
        SELECT entry, stated_at {_MISDATED} WHERE wing = ?
        AND (NOT placed OR session_id IN (SELECT session_id {_MISDATED} WHERE NOT placed))
        ORDER BY stated_at DESC, entry DESC
    """
    return db.execute(query, (wing,)).fetchall()


def redate(db: sqlite3.Connection, times: Mapping[int, float]) -> None:
    db.executemany("UPDATE entries SET authored_at = ?2 WHERE id = ?1", times.items())
