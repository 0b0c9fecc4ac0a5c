"""Drawers by number, id or entry. A row has `COLUMNS`, and an entry's first drawer is its head."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby

# `id` and `drawer` are both the drawer's number. `chars` is the length of the whole entry.
COLUMNS = """
    d.id, d.id AS drawer, d.drawer_id, d.entry, d.part, d.text, e.wing, e.room, e.role, e.kind, e.session_id,
    e.agent_id, e.authored_at, e.tool, e.target, e.call_id, e.chars, e.from_hook, e.headless, e.rewound,
    e.author, e.branch
"""
_DRAWERS = f"SELECT {COLUMNS} FROM drawers d CROSS JOIN entries e ON e.id = d.entry"
_NUMBERED = (
    "FROM json_each(?) n CROSS JOIN drawers d ON d.id = n.value CROSS JOIN entries e ON e.id = d.entry"
)
# An entry in which someone speaks. Subagents are left out: what they settle is not the project's decision.
_SPEECH = """e.agent_id IS NULL
    AND (e.kind IN ('plan', 'feedback', 'note') OR e.kind = 'message' AND e.role IN ('user', 'assistant'))"""


def first(rows: sqlite3.Cursor) -> sqlite3.Row | None:
    row: sqlite3.Row | None = rows.fetchone()
    return row


def drawer(db: sqlite3.Connection, number: int) -> sqlite3.Row:
    """Return a drawer that is known to be there."""
    return numbered(db, [number])[0]


def numbered(db: sqlite3.Connection, numbers: Iterable[int]) -> list[sqlite3.Row]:
    """Return those of the drawers that are still there, in the order given."""
    return db.execute(f"SELECT {COLUMNS} {_NUMBERED}", (_json(numbers),)).fetchall()


def exists(db: sqlite3.Connection, number: int) -> bool:
    """Tell whether a drawer that was read in an earlier transaction is still there."""
    return db.execute("SELECT 1 FROM drawers WHERE id = ?", (number,)).fetchone() is not None


def number_of(db: sqlite3.Connection, drawer_id: str) -> int | None:
    row = db.execute("SELECT id FROM drawers WHERE drawer_id = ?", (drawer_id,)).fetchone()
    return int(row[0]) if row else None


def in_wing(db: sqlite3.Connection, numbers: Iterable[int], wing: str) -> list[int]:
    """Return those of the drawers' numbers that are in a wing."""
    return [
        number
        for (number,) in db.execute(f"SELECT d.id {_NUMBERED} WHERE e.wing = ?", (_json(numbers), wing))
    ]


def source_files(db: sqlite3.Connection, numbers: Iterable[int]) -> dict[int, str | None]:
    """Return the file that each drawer was read from."""
    return dict(db.execute(f"SELECT d.id, e.source_file {_NUMBERED}", (_json(numbers),)).fetchall())


def _json(numbers: Iterable[int]) -> str:
    return json.dumps(list(numbers))


def parts(db: sqlite3.Connection, entry: int, most: int = -1) -> list[sqlite3.Row]:
    """Return the `id` and `text` of an entry's drawers, in order."""
    query = "SELECT id, text FROM drawers WHERE entry = ? ORDER BY part LIMIT ?"
    return db.execute(query, (entry, most)).fetchall()


def text(db: sqlite3.Connection, entry: int, most: int = -1) -> str:
    """Return an entry's text, or that of its first `most` drawers."""
    return "".join(part["text"] for part in parts(db, entry, most))


def text_at_ends(db: sqlite3.Connection, entry: int, ends: int) -> str:
    """Return an entry's text without its middle: that of so many drawers at each end."""
    query = """
        SELECT text FROM drawers WHERE entry = ?1
        AND (part < ?2 OR part > (SELECT max(part) FROM drawers WHERE entry = ?1) - ?2) ORDER BY part
    """
    return "".join(row[0] for row in db.execute(query, (entry, ends)))


def moment(row: sqlite3.Row) -> tuple[float, int]:
    """Return an entry's place in time. Its number orders those of one instant."""
    return row["authored_at"], row["entry"]


def head_in_slot(db: sqlite3.Connection, slot: bytes) -> sqlite3.Row | None:
    """Return the head of the slot's last entry."""
    query = f"""
        SELECT {COLUMNS} FROM entries e CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
        WHERE e.slot = ? ORDER BY nth DESC
    """
    return first(db.execute(query, (slot,)))


def heads(db: sqlite3.Connection, after: int, through: int, *, spoken: bool = False) -> sqlite3.Cursor:
    """Return the heads in a range of drawer numbers, as filed: of all sessions' entries, or of speech."""
    which = _SPEECH if spoken else "+e.session_id IS NOT NULL"
    query = f"{_DRAWERS} WHERE d.id > ? AND d.id <= ? AND d.part = 0 AND {which} ORDER BY d.id"
    return db.execute(query, (after, through))


def speeches(db: sqlite3.Connection, after: int, through: int) -> Iterator[tuple[str, str, str]]:
    """Yield the text, kind and role of each speech that has its head in a range of drawer numbers."""
    query = f"""
        SELECT e.id, e.kind, e.role, part.text FROM drawers d CROSS JOIN entries e ON e.id = d.entry
        CROSS JOIN drawers part ON part.entry = e.id WHERE d.id > ? AND d.id <= ? AND d.part = 0 AND {_SPEECH}
        ORDER BY d.id, part.part
    """
    rows = db.execute(query, (after, through)).fetchall()
    for (_, kind, role), own in groupby(rows, lambda row: row[:3]):
        yield "".join(row[3] for row in own), kind, role
