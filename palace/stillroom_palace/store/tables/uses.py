"""What is done alike to every table, going by its declaration."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from stillroom_palace.store.tables.declaration import Export, Hash, Nature, Table
from stillroom_palace.store.tables.features import TABLES

_OF_ENTRIES = "SELECT id FROM drawers WHERE entry IN (SELECT value FROM json_each(?))"


def exports() -> dict[str, tuple[Table, Export]]:
    return {table.export.type: (table, table.export) for table in TABLES if table.export}


def exported(db: sqlite3.Connection, type: str, wing: str | None) -> Iterator[dict[str, Any]]:
    """Yield the rows of one wing with those that hold in every wing, or else all."""
    table, export = exports()[type]
    if table.drawer:
        source = f"""(
            SELECT t.*, d.drawer_id FROM {table.name} t CROSS JOIN drawers d ON d.id = t.{table.drawer}
            CROSS JOIN entries e ON e.id = d.entry WHERE :wing IS NULL OR e.wing = :wing)"""
    else:
        in_wing = "".join(f" OR {column} IS NULL OR {column} = :wing" for column in table.wings)
        source = f"{table.name} WHERE :wing IS NULL{in_wing}"
    fields = ", ".join(export.fields)
    query = f"SELECT {fields} FROM {export.source or source} ORDER BY {export.order or fields}"
    hashes = _hashes(export)
    for row in db.execute(query, {"wing": wing}):
        yield {"type": type, **dict(row), **{name: row[name].hex() for name in hashes}}


def add_exported(db: sqlite3.Connection, type: str, values: Mapping[str, Any]) -> bool:
    """Return False if the palace has its own row, or lacks the drawer that this one hangs on."""
    table, export = exports()[type]
    given = {name: f":{name}" for name in export.fields if name != "drawer_id"}
    source = ""
    if table.drawer:
        given[table.drawer], source = "id", "FROM drawers WHERE drawer_id = :drawer_id"
    insert = export.insert or f"{table.name} ({', '.join(given)}) SELECT {', '.join(given.values())} {source}"
    hashes = {name: bytes.fromhex(values[name]) for name in _hashes(export)}
    return bool(db.execute(f"INSERT OR IGNORE INTO {insert}", {**values, **hashes}).rowcount)


def _hashes(export: Export) -> list[str]:
    return [name for name, kind in export.fields.items() if kind is Hash]


def insert(db: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> bool:
    names, places = ", ".join(f'"{name}"' for name in row), ", ".join("?" * len(row))
    statement = f'INSERT OR IGNORE INTO "{table}" ({names}) VALUES ({places})'
    return bool(db.execute(statement, list(row.values())).rowcount)


def is_erased(db: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> bool:
    ids = [row[declared.key] for declared in TABLES if declared.name == table and declared.key]
    return bool(ids and db.execute("SELECT 1 FROM erased_ids WHERE id = ?", ids).fetchone())


def hanging_on(db: sqlite3.Connection, drawer: int) -> list[tuple[str, str, sqlite3.Row]]:
    """Return the rows that would go with a drawer and could not be worked out again, with table and column."""
    return [
        (table.name, table.drawer, row)
        for table in TABLES
        if table.drawer and table.nature != Nature.DERIVED and not table.derived_rows
        for row in db.execute(f"SELECT * FROM {table.name} WHERE {table.drawer} = ?", (drawer,))
    ]


def drop_derived_from(db: sqlite3.Connection, entries: Collection[int]) -> None:
    for table in TABLES:
        if table.follows_marks:
            which = f"{table.drawer} IN ({_OF_ENTRIES}) AND {table.derived_rows or 1}"
            db.execute(f"DELETE FROM {table.name} WHERE {which}", (json.dumps(list(entries)),))


def start_again(db: sqlite3.Connection) -> None:
    """Drop what was derived, and send every pass back to the start. The vectors stay."""
    for table in TABLES:
        if table.derived_rows or (table.nature == Nature.DERIVED and not table.outlasts_rebuild):
            db.execute(f"DELETE FROM {table.name} WHERE {table.derived_rows or 1}")
    db.execute("DELETE FROM meta WHERE key GLOB '*_rules' AND key != 'embedding_rules'")
