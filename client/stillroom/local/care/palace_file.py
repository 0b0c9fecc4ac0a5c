"""A palace's SQLite file as a file: checked and copied without a worker. The client's only SQL on its tables."""

import sqlite3
from contextlib import closing
from pathlib import Path

from stillroom_events import PALACE_FORMAT
from stillroom_events.home import snapshots

# What users put there. Everything else in a palace follows from these or refers to them.
_CONTENT = ("entries", "facts", "diaries", "tunnels", "aliases")


def _open(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=10))


def too_new(path: Path) -> str | None:
    try:
        with _open(path) as db:
            (found,) = db.execute("PRAGMA user_version").fetchone()
    except sqlite3.DatabaseError:
        return None
    return f"format {found} is newer than this Stillroom's {PALACE_FORMAT}" if found > PALACE_FORMAT else None


def damage(path: Path) -> str | None:
    """Describe the first fault in the file's pages, its references or its text."""
    try:
        with _open(path) as db:
            db.execute("BEGIN")
            snapshots.verify(db)
    except sqlite3.DatabaseError as error:
        return str(error)
    return None


def drawers(path: Path) -> int:
    with _open(path) as db:
        return int(db.execute("SELECT count(*) FROM drawers").fetchone()[0])


def identity(path: Path) -> str | None:
    """Return the palace's id, or None if the file is missing, holds no palace or cannot be read."""
    try:
        with _open(path) as db:
            row = db.execute("SELECT value FROM meta WHERE key = 'palace_id'").fetchone()
    except sqlite3.DatabaseError:
        return None
    return str(row[0]) if row else None


def is_absent(path: Path) -> bool:
    return not path.exists() or not path.stat().st_size


def tombstones(path: Path) -> list[tuple[bytes, float, int]]:
    """Return the hashes of what was forgotten, or none if the file is missing or cannot be read."""
    try:
        with _open(path) as db:
            return db.execute("SELECT hash, at, awaited FROM tombstones").fetchall()
    except sqlite3.DatabaseError:
        return []


def keep_tombstones(replaced: Path, restored: Path) -> bool:
    """Transcripts are read again from where the backup stood, which must not undo a later `forget`."""
    if not (graves := tombstones(replaced)):
        return False
    with closing(sqlite3.connect(restored)) as db, db:
        db.executemany("INSERT OR IGNORE INTO tombstones (hash, at, awaited) VALUES (?, ?, ?)", graves)
        return db.total_changes > 0


def is_empty(path: Path) -> bool:
    """A file that cannot be read may hold anything, so it is not empty."""
    if is_absent(path):
        return True
    try:
        with _open(path) as db:
            return not any(db.execute(f"SELECT 1 FROM {table}").fetchone() for table in _CONTENT)
    except sqlite3.DatabaseError:
        return False


def copy(path: Path, target: Path) -> None:
    """Copy one consistent state into a single file. Writers do not wait for it."""
    with _open(path) as source, closing(sqlite3.connect(target)) as copied:
        source.backup(copied)
        copied.execute("PRAGMA journal_mode = DELETE")
