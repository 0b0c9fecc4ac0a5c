"""What the worker must know to keep text from an agent, the logs and the queue."""

import sqlite3
from collections.abc import Iterable, Iterator

from stillroom_palace.store.queries.record import first


def wings_of(db: sqlite3.Connection, session_id: str | None, drawer_id: str | None) -> set[str]:
    query = """
        SELECT wing FROM entries WHERE session_id = ?
        UNION SELECT e.wing FROM drawers d JOIN entries e ON e.id = d.entry WHERE d.drawer_id = lower(?)
    """
    return {wing for (wing,) in db.execute(query, (session_id, drawer_id))}


def text_and_room(db: sqlite3.Connection, drawer_id: str) -> sqlite3.Row | None:
    query = "SELECT d.text, e.room FROM drawers d JOIN entries e ON e.id = d.entry WHERE d.drawer_id = ?"
    return first(db.execute(query, (drawer_id,)))


def condemned_texts(db: sqlite3.Connection) -> Iterator[str]:
    """Yield the text of each drawer that the erasure under way has yet to remove."""
    query = """
        SELECT d.text FROM condemned c, json_each(c.parts) p
        JOIN drawers d ON d.entry = c.entry AND d.part = p.value
    """
    return (text for (text,) in db.execute(query))


def graves(db: sqlite3.Connection) -> set[tuple[object, ...]]:
    return {tuple(row) for row in db.execute("SELECT hash, at, awaited FROM tombstones")}


def add_graves(db: sqlite3.Connection, rows: Iterable[tuple[object, ...]]) -> None:
    db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", rows)
