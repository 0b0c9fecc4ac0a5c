"""The names of wings that were merged or renamed. They are rows of `projects`, so exports carry them."""

import sqlite3

_PREFIX = "merged:"


def successors(db: sqlite3.Connection) -> dict[str, str]:
    """Return each former name, with the wing that holds its memory now."""
    rows = db.execute(f"SELECT identity, wing FROM projects WHERE identity GLOB '{_PREFIX}*'")
    return {identity.removeprefix(_PREFIX): wing for identity, wing in rows}


def current(db: sqlite3.Connection, name: str) -> str:
    return successors(db).get(name, name)


def names_of(db: sqlite3.Connection, wing: str) -> list[str]:
    """Return the wing's name, and then those that it had."""
    return [wing, *(name for name, now in successors(db).items() if now == wing)]


def record(db: sqlite3.Connection, name: str, into: str) -> None:
    db.execute("DELETE FROM projects WHERE identity = ?", (_PREFIX + into,))
    db.execute("INSERT OR REPLACE INTO projects VALUES (?, ?)", (_PREFIX + name, into))
