"""Whole entries, as filing, erasure and transfer read and change them."""

import sqlite3
from collections.abc import Mapping
from typing import cast

_WITH_DRAWERS = "(:wing IS NULL OR wing = :wing) AND EXISTS (SELECT 1 FROM drawers WHERE entry = entries.id)"


def add(db: sqlite3.Connection, columns: Mapping[str, object]) -> int:
    insert = f"INSERT INTO entries ({', '.join(columns)}) VALUES (?{', ?' * (len(columns) - 1)})"
    return cast(int, db.execute(insert, tuple(columns.values())).lastrowid)


def change(db: sqlite3.Connection, entry: int, **columns: object) -> None:
    db.execute(f"UPDATE entries SET {' = ?, '.join(columns)} = ? WHERE id = ?", (*columns.values(), entry))


def by_number(db: sqlite3.Connection, entry: int) -> sqlite3.Row:
    query = """
        SELECT *, id AS entry, (SELECT lower(hex(hash)) FROM own_copies WHERE entry = e.id) AS copy_hash,
            EXISTS (SELECT 1 FROM drawers d JOIN outdated o ON o.drawer = d.id WHERE d.entry = e.id) AS outdated
        FROM entries e WHERE id = ?
    """
    return cast(sqlite3.Row, db.execute(query, (entry,)).fetchone())


def in_slot(db: sqlite3.Connection, slot: bytes) -> list[sqlite3.Row]:
    return db.execute("SELECT * FROM entries WHERE slot = ? ORDER BY nth", (slot,)).fetchall()


def at(db: sqlite3.Connection, slot: bytes, nth: int) -> sqlite3.Row | None:
    query = (
        "SELECT *, id IN (SELECT entry FROM own_copies) AS has_copy FROM entries WHERE slot = ? AND nth = ?"
    )
    return cast(sqlite3.Row | None, db.execute(query, (slot, nth)).fetchone())


def next_nth(db: sqlite3.Connection, slot: bytes) -> int:
    return int(
        db.execute("SELECT coalesce(max(nth) + 1, 0) FROM entries WHERE slot = ?", (slot,)).fetchone()[0]
    )


def of_transcript(db: sqlite3.Connection, session_id: str | None, path: str) -> list[sqlite3.Row]:
    query = "SELECT * FROM entries WHERE session_id = ? AND source_file = ?"
    return db.execute(query, (session_id, path)).fetchall()


def parts(db: sqlite3.Connection, entry: int) -> list[sqlite3.Row]:
    return db.execute("SELECT * FROM drawers WHERE entry = ? ORDER BY part", (entry,)).fetchall()


def numbers(db: sqlite3.Connection, wing: str | None) -> sqlite3.Cursor:
    return db.execute(f"SELECT id FROM entries WHERE {_WITH_DRAWERS} ORDER BY id", {"wing": wing})


def count_by_wing(db: sqlite3.Connection, wing: str | None) -> dict[str, int]:
    query = f"SELECT wing, count(*) FROM entries WHERE {_WITH_DRAWERS} GROUP BY wing ORDER BY wing"
    return dict(map(tuple, db.execute(query, {"wing": wing})))


def drawers_in_wing(db: sqlite3.Connection, wing: str) -> list[int]:
    query = "SELECT d.id FROM entries e JOIN drawers d ON d.entry = e.id WHERE e.wing = ?"
    return [drawer for (drawer,) in db.execute(query, (wing,))]


def count_drawers_after(db: sqlite3.Connection, drawer: int) -> int:
    return int(db.execute("SELECT count(*) FROM drawers WHERE id > ?", (drawer,)).fetchone()[0])


def calls(db: sqlite3.Connection, wing: str) -> sqlite3.Cursor:
    """Return the target and the text of each drawer of a wing's tool calls and their results."""
    query = """
        SELECT e.target, d.text FROM entries e JOIN drawers d ON d.entry = e.id
        WHERE e.wing = ? AND e.tool IS NOT NULL AND e.target IS NOT NULL
    """
    return db.execute(query, (wing,))


def targets_holding(db: sqlite3.Connection, wing: str, words: str) -> list[str]:
    query = "SELECT target FROM entries WHERE wing = ? AND instr(target, ?)"
    return [target for (target,) in db.execute(query, (wing, words))]


def outdate_slot(db: sqlite3.Connection, slot: bytes) -> None:
    query = "SELECT d.id FROM entries e JOIN drawers d ON d.entry = e.id WHERE e.slot = ?"
    db.execute(f"INSERT OR IGNORE INTO outdated (drawer) {query}", (slot,))


def outdate(db: sqlite3.Connection, copy: bytes, slot: bytes, nth: int) -> bool:
    """Outdate the entry that is this copy, or else the one in this place. Return whether it was current."""
    statement = """
        INSERT OR IGNORE INTO outdated (drawer) SELECT id FROM drawers WHERE entry = coalesce(
            (SELECT entry FROM own_copies WHERE hash = ?), (SELECT id FROM entries WHERE slot = ? AND nth = ?))
    """
    return bool(db.execute(statement, (copy, slot, nth)).rowcount)
