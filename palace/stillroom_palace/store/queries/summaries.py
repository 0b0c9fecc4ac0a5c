"""What a wing's closets, clusters and timeline are made from. Rows of drawers have `record.COLUMNS`."""

import json
import sqlite3
from collections.abc import Sequence

from stillroom_palace.store.queries.record import COLUMNS

_WELCOME = "d.id NOT IN (SELECT drawer FROM standing WHERE rating < 0)"
_IN_PERIOD = "e.authored_at >= ? AND e.authored_at < ? ORDER BY e.authored_at DESC LIMIT ?"


def latest(db: sqlite3.Connection, wing: str, kind: str, role: str, limit: int) -> list[sqlite3.Row]:
    """Return the newest heads of the main conversations, apart from those that the user turned down."""
    query = f"""
        SELECT {COLUMNS} FROM entries e INDEXED BY main_in_wing CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
        WHERE e.wing = ? AND e.kind = ? AND e.role = ? AND e.agent_id IS NULL AND {_WELCOME}
        ORDER BY e.authored_at DESC LIMIT ?
    """
    return db.execute(query, (wing, kind, role, limit)).fetchall()


def closet(db: sqlite3.Connection, wing: str | None, room: str) -> sqlite3.Cursor:
    """Return a closet's spans with `chosen_as`, without what was superseded or turned down since it was made."""
    query = f"""
        SELECT c.kind AS chosen_as, c.start, c.end, {COLUMNS}
        FROM closets c CROSS JOIN drawers d ON d.id = c.drawer CROSS JOIN entries e ON e.id = d.entry
        WHERE c.wing = coalesce(?, c.wing) AND e.wing = c.wing AND c.room = ? AND {_WELCOME} AND NOT EXISTS (
            SELECT 1 FROM supersessions s WHERE s.drawer = c.drawer AND s.start >= c.start AND s.start < c.end)
        AND NOT EXISTS (SELECT 1 FROM withdrawn w WHERE w.drawer = c.drawer AND w.start < c.end AND w.end > c.start)
        ORDER BY c.wing, c.place
    """
    return db.execute(query, (wing, room))


def notes(db: sqlite3.Connection, wing: str, since: float, until: float, limit: int) -> sqlite3.Cursor:
    """Return the heads of a period's notes, newest first."""
    query = f"""
        SELECT {COLUMNS} FROM entries e CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
        WHERE e.wing = ? AND e.kind = 'note' AND {_IN_PERIOD}
    """
    return db.execute(query, (wing, since, until, limit))


def commits(
    db: sqlite3.Connection, origin: str, wing: str, since: float, until: float, limit: int
) -> sqlite3.Cursor:
    """Return the drawers that report a period's commits, newest first, with the fact's `object` and `context`."""
    query = f"""
        SELECT f.object, f.context, {COLUMNS}
        FROM facts f CROSS JOIN drawers d ON d.id = f.source CROSS JOIN entries e ON e.id = d.entry
        WHERE f.origin = ? AND f.wing = ? AND f.predicate = 'committed' AND {_IN_PERIOD}
    """
    return db.execute(query, (origin, wing, since, until, limit))


def embeddable(
    db: sqlite3.Connection, wing: str, room: str | None, since: float, limit: int
) -> sqlite3.Cursor:
    """Return `id`, `text` and `role` of the newest drawers that are worth a vector, without subagents'."""
    query = """
        SELECT d.id, d.text, e.role
        FROM entries e CROSS JOIN drawers d ON d.entry = e.id CROSS JOIN embeddings m ON m.drawer = d.id
        WHERE e.wing = ? AND e.room = coalesce(?, e.room) AND e.authored_at >= ? AND e.agent_id IS NULL
        ORDER BY e.authored_at DESC, d.id DESC LIMIT ?
    """
    return db.execute(query, (wing, room, since, limit))


def with_vectors(db: sqlite3.Connection, numbers: Sequence[int]) -> list[sqlite3.Row]:
    """Return these drawers as filed, each with its `vector`, `category` and `cluster` if it has them."""
    query = f"""
        SELECT {COLUMNS}, v.vector, a.category, c.cluster FROM drawers d CROSS JOIN entries e ON e.id = d.entry
        LEFT JOIN embeddings m ON m.drawer = d.id LEFT JOIN vectors v ON v.id = m.vector
        LEFT JOIN appraisals a ON a.drawer = d.id LEFT JOIN clustered c ON c.drawer = d.id
        WHERE d.id IN (SELECT value FROM json_each(?)) ORDER BY d.id
    """
    return db.execute(query, (json.dumps(numbers),)).fetchall()
