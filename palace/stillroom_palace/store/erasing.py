"""What an erasure asks of the record."""

import json
import math
import sqlite3
from collections.abc import Iterable, Mapping
from typing import Any

_IN_SCOPE = """
    SELECT e.id AS entry, e.chars, e.wing, e.session_id, e.authored_at, e.room, e.tool, e.target, e.kind,
           e.branch, d.drawer_id, d.part, d.text
    FROM entries e CROSS JOIN drawers d ON d.entry = e.id
    WHERE +e.authored_at >= :since AND +e.authored_at < :before {} ORDER BY e.id, d.part
"""
_NARROWED = {
    "entry": "e.id = :entry",
    "session": "e.session_id = :session",
    "wing": "+e.wing = :wing",
    "drawer_ids": """e.id IN (
        SELECT entry FROM drawers WHERE drawer_id IN (SELECT value FROM json_each(:drawer_ids)))""",
    # What a file still holds is not stale, however long ago it was written.
    "stale": """(e.kind != 'file' OR d.id IN (SELECT drawer FROM outdated)) AND NOT EXISTS (
        SELECT 1 FROM standing s WHERE s.drawer = d.id AND (s.pinned OR s.rating > 0 OR s.used_at >= :before))""",
}
_FROM_FILE = "e.kind IN ('file', 'note') AND e.source_file IS NOT NULL"


def in_scope(db: sqlite3.Connection, scope: Mapping[str, Any]) -> sqlite3.Cursor:
    """Return drawers, entry by entry. A scope may have `since`, `before` and the keys of `_NARROWED`."""
    conditions = "".join(f" AND {condition}" for name, condition in _NARROWED.items() if scope.get(name))
    values = {
        "since": -math.inf,
        "before": math.inf,
        **scope,
        "drawer_ids": json.dumps(scope.get("drawer_ids")),
    }
    return db.execute(_IN_SCOPE.format(conditions), values)


def parts_of(db: sqlite3.Connection, entry: int) -> list[sqlite3.Row]:
    return in_scope(db, {"entry": entry}).fetchall()


def holders(db: sqlite3.Connection, words: str, *, among_others: bool) -> sqlite3.Cursor:
    query = """
        SELECT entry, drawer_id FROM drawers WHERE instr(text, ?1)
        AND (?2 OR trim(text, char(9, 10, 13, 32)) = ?1) ORDER BY id
    """
    return db.execute(query, (words, among_others))


def names(db: sqlite3.Connection, column: str) -> list[str]:
    return [
        name for (name,) in db.execute(f"SELECT DISTINCT {column} FROM entries WHERE {column} IS NOT NULL")
    ]


def every_entry(db: sqlite3.Connection) -> sqlite3.Cursor:
    return db.execute("SELECT id, slot, nth, session_id FROM entries")


def condemn(db: sqlite3.Connection, entries: Iterable[tuple[int, int, str]]) -> None:
    db.executemany("INSERT INTO condemned SELECT id, ?2, ?3 FROM entries WHERE id = ?1", entries)


def condemn_session(db: sqlite3.Connection, session_id: str) -> None:
    statement = "INSERT OR IGNORE INTO condemned SELECT id, -1, '[]' FROM entries WHERE session_id = ?"
    db.execute(statement, (session_id,))


def takes_lines(db: sqlite3.Connection) -> bool:
    query = f"SELECT 1 FROM condemned c CROSS JOIN entries e ON e.id = c.entry WHERE {_FROM_FILE}"
    return db.execute(query).fetchone() is not None


def from_files(db: sqlite3.Connection, after: int, most: int) -> list[sqlite3.Row]:
    query = f"""
        SELECT d.id, d.text, d.part, e.kind, e.wing, e.source_file
        FROM drawers d CROSS JOIN entries e ON e.id = d.entry WHERE d.id > ? AND {_FROM_FILE} ORDER BY d.id LIMIT ?
    """
    return db.execute(query, (after, most)).fetchall()


def drop_orphaned_settlements(db: sqlite3.Connection) -> None:
    gone = "NOT EXISTS (SELECT 1 FROM drawers WHERE drawer_id = {})"
    db.execute(f"DELETE FROM settlements WHERE {gone.format('earlier')} OR {gone.format('later')}")


def cursors_holding(db: sqlite3.Connection, words: str) -> list[tuple[str, str, dict[str, Any]]]:
    """Return the path, source and state of each cursor whose state, as JSON, holds these words."""
    rows = db.execute("SELECT path, source, state FROM cursors WHERE instr(state, ?)", (words,))
    return [(path, source, json.loads(state)) for path, source, state in rows]


def set_cursor_state(db: sqlite3.Connection, path: str, state: Mapping[str, Any]) -> None:
    db.execute("UPDATE cursors SET state = ? WHERE path = ?", (json.dumps(state), path))
