"""Which drawers get a vector, and in what order."""

import json
import sqlite3
from collections.abc import Collection

from stillroom_palace.model.entries import Kind
from stillroom_palace.store.database import read_meta, write_meta

_EVERY_PART = 1 << 30
# Behind every priority below.
_SET_BACK = 100
# Kind: its priority, and how many of an entry's drawers are worth a vector. Keywords cover the rest.
_WORTH = {
    Kind.NOTE: (1, _EVERY_PART),
    Kind.FEEDBACK: (1, _EVERY_PART),
    Kind.MESSAGE: (2, _EVERY_PART),
    Kind.PLAN: (3, _EVERY_PART),
    Kind.ERROR: (4, 1),
    Kind.FILE: (5, _EVERY_PART),
}
_WAITING = "SELECT d.id, d.text FROM embeddings m JOIN drawers d ON d.id = m.drawer WHERE m.vector IS NULL"
_BY_URGENCY = "ORDER BY m.priority, m.drawer DESC LIMIT ?"


def plan(
    db: sqlite3.Connection, drawer: int, role: str, kind: str, part: int, roles: Collection[str]
) -> None:
    priority, parts = _WORTH.get(Kind(kind), (0, 0))
    if role in roles and part < parts:
        db.execute("INSERT INTO embeddings VALUES (?, ?, NULL)", (drawer, 0 if role == "user" else priority))


def keep_current(db: sqlite3.Connection, roles: Collection[str]) -> None:
    """Plan again after a change of roles or rules. Texts that have a vector are not embedded again."""
    rules = repr((sorted(roles), [(kind.value, worth) for kind, worth in _WORTH.items()]))
    if read_meta(db, "embedding_rules") == rules:
        return
    db.execute("DELETE FROM embeddings")
    for row in db.execute(
        "SELECT d.id, e.role, e.kind, d.part FROM drawers d JOIN entries e ON e.id = d.entry"
    ):
        plan(db, row["id"], row["role"], row["kind"], row["part"], roles)
    write_meta(db, "embedding_rules", rules)


def count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM embeddings WHERE vector IS NULL").fetchone()[0])


def oldest(db: sqlite3.Connection) -> sqlite3.Row | None:
    """Return the drawer that has waited longest for a vector."""
    query = """
        SELECT d.drawer_id, e.authored_at FROM drawers d JOIN entries e ON e.id = d.entry
        WHERE d.id = (SELECT min(drawer) FROM embeddings INDEXED BY embeddings_pending WHERE vector IS NULL)
    """
    found: sqlite3.Row | None = db.execute(query).fetchone()
    return found


def set_back(db: sqlite3.Connection, drawer: int) -> bool:
    """Send a drawer that cannot be embedded to the end of the line, and return whether that is new."""
    query = "UPDATE embeddings SET priority = priority + ? WHERE drawer = ? RETURNING priority"
    return any(row[0] < 2 * _SET_BACK for row in db.execute(query, (_SET_BACK, drawer)).fetchall())


def next_up(db: sqlite3.Connection, limit: int, skipping: Collection[int] = ()) -> list[sqlite3.Row]:
    """Return the most urgent drawers without a vector; within a priority, the newest."""
    query = f"{_WAITING} AND m.drawer NOT IN (SELECT value FROM json_each(?)) {_BY_URGENCY}"
    return db.execute(query, (json.dumps(list(skipping)), limit)).fetchall()


def next_among(db: sqlite3.Connection, limit: int, drawers: Collection[int]) -> list[sqlite3.Row]:
    query = f"{_WAITING} AND m.drawer IN (SELECT value FROM json_each(?)) {_BY_URGENCY}"
    return db.execute(query, (json.dumps(list(drawers)), limit)).fetchall()
