"""Remembering how far each source file has been read."""

import json
import sqlite3
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stillroom_palace.model.entries import digest, well_formed
from stillroom_palace.store import tombstones

_SAMPLE_BYTES = 2048


@dataclass
class Cursor:
    """A reader's place in a file. It can be saved after any record, and resumed from."""

    offset: int = 0
    line: int = 0
    state: dict[str, Any] = field(default_factory=dict)


def load(db: sqlite3.Connection, path: Path, source: str) -> tuple[Cursor, int]:
    """Return where to go on, and the records before there. A rewritten file starts again."""
    row = db.execute("SELECT * FROM cursors WHERE path = ?", (well_formed(str(path)),)).fetchone()
    if row is None or row["source"] != source or row["fingerprint"] != fingerprint(path, row["offset"]):
        return Cursor(), 0
    return Cursor(row["offset"], row["line"], json.loads(row["state"])), row["records"]


def save(db: sqlite3.Connection, path: Path, source: str, cursor: Cursor, records: int) -> None:
    if source in tombstones.KEEP_CALLS:
        tombstones.withhold_calls(db, cursor.state)
    read, state = fingerprint(path, cursor.offset), json.dumps(cursor.state)
    db.execute(
        "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?, ?, ?, ?)",
        (well_formed(str(path)), source, cursor.offset, cursor.line, records, read, state),
    )


def load_pass(db: sqlite3.Connection, path: Path, source: str, stamp: str) -> tuple[int, bool]:
    """For a source that is rewritten: the records filed under this stamp, and whether that was all."""
    row = db.execute("SELECT * FROM cursors WHERE path = ?", (well_formed(str(path)),)).fetchone()
    if row is None or row["fingerprint"] != digest(source, stamp):
        return 0, False
    return row["records"], json.loads(row["state"])["finished"]


def save_pass(
    db: sqlite3.Connection, path: Path, source: str, stamp: str, records: int, *, finished: bool
) -> None:
    db.execute(
        "INSERT OR REPLACE INTO cursors VALUES (?, ?, 0, 0, ?, ?, ?)",
        (well_formed(str(path)), source, records, digest(source, stamp), json.dumps({"finished": finished})),
    )


def fingerprint(path: Path, offset: int) -> bytes:
    size = min(offset, _SAMPLE_BYTES)
    with path.open("rb") as file:
        head = file.read(size)
        file.seek(offset - size)
        return digest(head, file.read(size))
