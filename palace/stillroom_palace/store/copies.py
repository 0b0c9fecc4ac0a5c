"""The hashes of the records that have been read. One outlasts its entry, so that it is never filed twice."""

import sqlite3


def add(db: sqlite3.Connection, copy: bytes) -> bool:
    """Return whether it is new."""
    return bool(db.execute("INSERT OR IGNORE INTO copies VALUES (?)", (copy,)).rowcount)


def has(db: sqlite3.Connection, copy: bytes) -> bool:
    return db.execute("SELECT 1 FROM copies WHERE hash = ?", (copy,)).fetchone() is not None


def own(db: sqlite3.Connection, entry: int, copy: bytes) -> None:
    """Note which copy a new entry is."""
    db.execute("INSERT INTO own_copies VALUES (?, ?)", (entry, copy))


def release(db: sqlite3.Connection, entry: int) -> None:
    """Let an entry's record be filed again."""
    db.execute("DELETE FROM copies WHERE hash IN (SELECT hash FROM own_copies WHERE entry = ?)", (entry,))
