"""What an import stored, kept from each commit until a `mine` has reported it."""

import sqlite3
from collections.abc import Set
from pathlib import Path

from stillroom_palace.model.entries import well_formed


def add(db: sqlite3.Connection, import_id: str, path: Path, stored: int, drawers: int) -> None:
    db.execute(
        "INSERT INTO unreported VALUES (?, ?, ?, ?) ON CONFLICT (import_id, path)"
        " DO UPDATE SET stored = stored + excluded.stored, drawers = drawers + excluded.drawers",
        (import_id, well_formed(str(path)), stored, drawers),
    )


def take(db: sqlite3.Connection, own: str, paths: Set[str], under_way: Set[str]) -> tuple[int, int]:
    """Return the records and drawers that imports which were cut off stored from these paths, only once."""
    db.execute("DELETE FROM unreported WHERE import_id = ?", (own,))
    rows = db.execute("SELECT * FROM unreported").fetchall()
    left = [row for row in rows if row["path"] in paths and row["import_id"] not in under_way]
    db.executemany("DELETE FROM unreported WHERE import_id = ? AND path = ?", [row[:2] for row in left])
    return sum(row["stored"] for row in left), sum(row["drawers"] for row in left)
