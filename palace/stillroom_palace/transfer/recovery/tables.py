"""Copying every readable row into a fresh file. The schema says which tables there are, and their shapes."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from stillroom_events import PALACE_FORMAT
from stillroom_palace.store import migrations
from stillroom_palace.store.tables.uses import insert
from stillroom_palace.transfer.recovery.pages import Node, Pages, Row

_TYPES: dict[str, Any] = {"INTEGER": int, "REAL": int | float, "TEXT": str, "BLOB": bytes}
_STORED_TABLES = """
    SELECT name, rootpage FROM sqlite_master t WHERE type = 'table' AND rootpage AND NOT EXISTS (
        SELECT 1 FROM sqlite_master v WHERE v.type = 'table' AND NOT v.rootpage AND t.name GLOB v.name || '_*')
"""


class Table:
    def __init__(self, db: sqlite3.Connection, name: str, usual_root: int) -> None:
        self._db, self.name, self.usual_root = db, name, usual_root
        columns = [c for c in db.execute("SELECT * FROM pragma_table_xinfo(?)", (name,)) if c["hidden"] != 2]
        self.has_rowid = not db.execute("SELECT 1 FROM pragma_index_info(?)", (name,)).fetchone()
        keys = sorted((c for c in columns if c["pk"]), key=lambda c: c["pk"])
        is_rowid = self.has_rowid and [c["type"] for c in keys] == ["INTEGER"]
        self._rowid_name = keys[0]["name"] if is_rowid else None
        self._columns = columns if self.has_rowid else keys + [c for c in columns if not c["pk"]]

    def fits(self, row: Row) -> bool:
        rowid, values = row
        # A row from before a column was added lacks it.
        return (
            (rowid is not None) == self.has_rowid
            and len(values) <= len(self._columns)
            and all(c["dflt_value"] or not c["notnull"] for c in self._columns[len(values) :])
            and all(self._may_hold(c, value) for c, value in zip(self._columns, values, strict=False))
        )

    def _may_hold(self, column: sqlite3.Row, value: object) -> bool:
        if column["name"] == self._rowid_name:
            return value is None
        return (
            not column["notnull"] if value is None else isinstance(value, _TYPES.get(column["type"], object))
        )

    def take(self, nodes: Iterable[Node]) -> bool:
        """Insert the rows, and return whether all could be read."""
        is_whole = True
        for node in nodes:
            rows = list(filter(self.fits, node.rows))
            is_whole &= node.is_whole and len(rows) == len(node.rows)
            for rowid, values in rows:
                named = {c["name"]: v for c, v in zip(self._columns, values, strict=False) if not c["hidden"]}
                if self._rowid_name:
                    named[self._rowid_name] = rowid
                insert(self._db, self.name, named)
        return is_whole


@dataclass
class Salvage:
    # The tables that may lack rows.
    broken: set[str] = field(default_factory=set)
    # What their indexes still say of the missing rows, by table and rowid.
    traces: dict[str, dict[int, dict[str, Any]]] = field(default_factory=dict)


def salvage(pages: Pages, db: sqlite3.Connection) -> Salvage:
    """Fill an empty database, and leave it in the newest format."""
    seen: set[int] = set()
    roots = _roots(pages, seen)
    found_format = _format(roots)
    for number in range(1, found_format + 1):
        db.executescript(migrations.step(number))
    db.execute(f"PRAGMA user_version = {found_format}")
    tables = [Table(db, name, root) for name, root in db.execute(_STORED_TABLES).fetchall()]
    triggers = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
    found = Salvage()
    db.execute("BEGIN")
    for name, _ in triggers:
        db.execute(f'DROP TRIGGER "{name}"')
    # The counters first, since each insert raises its table's.
    for table in sorted(tables, key=lambda table: table.name != "sqlite_sequence"):
        if table.name not in roots or not table.take(pages.walk(roots[table.name], seen)):
            found.broken.add(table.name)
    for name in roots.keys() - {table.name for table in tables}:
        all(pages.walk(roots[name], seen))
    _adopt_strays(pages, seen, [table for table in tables if table.name in found.broken], roots)
    for table in tables:
        if table.name in found.broken and table.has_rowid:
            found.traces[table.name] = _traces(pages, db, table.name, roots)
    for _, statement in triggers:
        db.execute(statement)
    db.commit()
    migrations.upgrade(db, found_format)
    return found


def _roots(pages: Pages, seen: set[int]) -> dict[str, int]:
    """Return where each table and index starts."""
    nodes: Iterable[Node] = list(pages.walk(1, seen))
    if not all(node.is_whole for node in nodes):
        nodes = map(pages.node, range(1, pages.count + 1))
    return {
        row[1]: row[3]
        for node in nodes
        for rowid, row in node.rows
        if rowid and len(row) == 5 and row[0] in ("table", "index") and isinstance(row[3], int) and row[3]
    }


def _format(roots: dict[str, int]) -> int:
    """By its tables, since the header that states it may be gone."""
    with closing(sqlite3.connect(":memory:")) as db:
        for number in range(1, PALACE_FORMAT):
            db.executescript(migrations.step(number))
            if roots and roots.keys() <= {name for (name,) in db.execute("SELECT name FROM sqlite_master")}:
                return number
    return PALACE_FORMAT


def _adopt_strays(pages: Pages, seen: set[int], broken: list[Table], roots: dict[str, int]) -> None:
    """Give the pages that nothing leads to any more to the broken table whose shape their rows have.

    None of them holds deleted rows, because the palace overwrites what it frees.
    """
    strays = set(range(2, pages.count + 1)) - seen if broken else set()
    below = {child for number in strays for child in pages.node(number).children}
    for top in sorted(strays - below):
        sample = next((node.rows for node in pages.walk(top, set()) if node.rows), [])
        fitting = [table for table in broken if all(map(table.fits, sample))]
        rootless = [table for table in fitting if table.name not in roots and table.usual_root == top]
        if rootless:
            if rootless[0].take(pages.walk(top, seen)):
                broken.remove(rootless[0])
        elif sample and fitting:
            fitting[0].take(pages.walk(top, seen))


def _traces(
    pages: Pages, db: sqlite3.Connection, table: str, roots: dict[str, int]
) -> dict[int, dict[str, Any]]:
    present = {rowid for (rowid,) in db.execute(f'SELECT rowid FROM "{table}"')}
    traces: dict[int, dict[str, Any]] = {}
    for (index,) in db.execute("SELECT name FROM pragma_index_list(?)", (table,)).fetchall():
        names = [name for (name,) in db.execute("SELECT name FROM pragma_index_info(?)", (index,))]
        for node in pages.walk(roots[index], set()) if index in roots else ():
            for _, (*values, rowid) in node.rows:
                if len(values) == len(names) and isinstance(rowid, int) and rowid not in present:
                    traces.setdefault(rowid, {}).update(zip(names, values, strict=True))
    return traces
