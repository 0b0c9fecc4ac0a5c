"""The user's word that an item of open work is closed."""

import sqlite3


def holds(db: sqlite3.Connection, item_id: str) -> bool:
    return db.execute("SELECT 1 FROM closings WHERE item_id = ?", (item_id,)).fetchone() is not None


def add(db: sqlite3.Connection, item_id: str, drawer_id: str, start: int, end: int) -> None:
    insert = "INSERT OR IGNORE INTO closings SELECT ?, id, ?, ? FROM drawers WHERE drawer_id = ?"
    db.execute(insert, (item_id, start, end, drawer_id))


def remove(db: sqlite3.Connection, item_id: str) -> None:
    db.execute("DELETE FROM closings WHERE item_id = ?", (item_id,))
