"""Many drawers at once, for what is held in memory or weighed as arrays."""

import json
import sqlite3
from collections.abc import Collection, Iterable

from stillroom_palace.store.queries.record import COLUMNS


def of_drawers(db: sqlite3.Connection, numbers: Collection[int]) -> list[str]:
    """Return JSON arrays of the drawers' number, entry, part, length, `asks`, vector and wish for one."""
    which, values = "IN (SELECT value FROM json_each(?))", list[object]()
    if isinstance(numbers, range):
        which, values = "BETWEEN ? AND ?", [numbers[0], numbers[-1]]
    # Fetching a row for each drawer would hold up the worker's start.
    query = f"""
        SELECT json_group_array(d.id), json_group_array(d.entry), json_group_array(d.part),
               json_group_array(d.chars), json_group_array(d.asks), json_group_array(coalesce(m.vector, 0)),
               json_group_array(m.drawer IS NOT NULL)
        FROM drawers d LEFT JOIN embeddings m ON m.drawer = d.id WHERE d.id {which}
    """
    return list(db.execute(query, values or [json.dumps(list(numbers))]).fetchone())


def of_entries(db: sqlite3.Connection, numbers: list[int]) -> sqlite3.Cursor:
    """Return plain tuples of the entries' time, whether by a subagent, role, kind, wing, room and session."""
    query = """
        SELECT authored_at, agent_id IS NOT NULL, role, kind, wing, room, coalesce(session_id, 'entry ' || id)
        FROM entries WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id
    """
    rows = db.execute(query, (json.dumps(numbers),))
    rows.row_factory = None
    return rows


def named(db: sqlite3.Connection, drawer_ids: Iterable[str]) -> list[sqlite3.Row]:
    """Return those of the drawers that are there, in the order of their ids."""
    query = f"""
        SELECT {COLUMNS} FROM drawers d CROSS JOIN entries e ON e.id = d.entry
        WHERE d.drawer_id IN (SELECT value FROM json_each(?))
    """
    return db.execute(query, (json.dumps(list(drawer_ids)),)).fetchall()


def appraised(db: sqlite3.Connection, drawer_ids: list[str]) -> list[sqlite3.Row]:
    """Return each drawer's `vector` and `importance`, either of which may be missing."""
    query = """
        SELECT d.drawer_id, v.vector, a.importance FROM json_each(?) j CROSS JOIN drawers d ON d.drawer_id = j.value
        LEFT JOIN embeddings m ON m.drawer = d.id LEFT JOIN vectors v ON v.id = m.vector
        LEFT JOIN appraisals a ON a.drawer = d.id
    """
    return db.execute(query, (json.dumps(drawer_ids),)).fetchall()
