"""Sharing what people stated: each table's exported rows, compared with what the server last had.

A row's `base` is a hash of each field as the server has it. A field that differs from it was changed here, so two
machines that change different fields, such as a pin and a rating, both have their way.
"""

import json
import sqlite3
from collections.abc import Callable, Collection
from functools import cached_property

from stillroom_palace.erasure import records
from stillroom_palace.knowledge.graph import withdrawals
from stillroom_palace.model.entries import digest
from stillroom_palace.sharing import redactions
from stillroom_palace.sharing.holding import Held
from stillroom_palace.sharing.incoming import Arrivals
from stillroom_palace.sharing.items import Item
from stillroom_palace.store import former_wings
from stillroom_palace.store.queries import record, shared
from stillroom_palace.store.tables import uses as tables
from stillroom_palace.store.tables.declaration import Nature, Table
from stillroom_palace.transfer import stated_rows
from stillroom_palace.transfer.jsonl import rows
from stillroom_palace.transfer.stated_rows import INVALIDATION, PRIVATE, Row

# In a base's place: the server knows that the row is gone.
_GONE = "gone"


def watch(db: sqlite3.Connection, changed: Callable[[], None]) -> None:
    """Have the writing connection call back whenever a stated row may have changed."""
    db.create_function("stated_changed", 0, changed)
    for table in stated_rows.types().values():
        for event, row in (("INSERT", "new"), ("UPDATE", "new"), ("DELETE", "old")):
            is_derived = (table.derived_rows or "0").replace("+", f"{row}.")
            db.execute(
                f"CREATE TEMP TRIGGER IF NOT EXISTS watch_{table.name}_{event} AFTER {event} ON {table.name}"
                f" WHEN NOT ({is_derived}) BEGIN SELECT stated_changed(); END"
            )


def _hashes(row: Row) -> dict[str, str]:
    return {name: digest(json.dumps(value))[:4].hex() for name, value in row.items()}


def _bases(db: sqlite3.Connection, name: str) -> dict[str, str]:
    return dict(map(tuple, db.execute("SELECT key, base FROM shared_rows WHERE name = ?", (name,))))


def acknowledge(db: sqlite3.Connection, name: str, items: Collection[Item]) -> None:
    bases = [(name, i.key, json.dumps(_hashes(json.loads(i.body))) if i.body else _GONE) for i in items]
    db.executemany("INSERT OR REPLACE INTO shared_rows VALUES (?, ?, ?)", bases)


def send_again(db: sqlite3.Connection, name: str) -> None:
    """Count every row as changed here, and every deletion as news."""
    db.execute("UPDATE shared_rows SET base = '{}' WHERE name = ? AND base != ?", (name, PRIVATE))


def changes(db: sqlite3.Connection, held: Held, shared_wings: Collection[str]) -> list[Item]:
    name = held.name
    bases, found = _bases(db, name), []
    for key, row in stated_rows.of_wing(db, former_wings.current(db, name)):
        base = bases.pop(key, None)
        is_old = base == PRIVATE or (base is None and row.get("written_at", held.since) < held.since)
        if base == json.dumps(_hashes(row)) or (is_old and not held.is_named):
            continue
        drawers = [row[field] for field in ("drawer_id", "successor_id", "earlier", "later") if field in row]
        # A fact only cites its drawer.
        is_placed = row["type"] == "fact" or all(shared.is_on_server(db, name, each) for each in drawers)
        if is_placed and row.get("to_wing", name) in shared_wings:
            found.append(Item(key, json.dumps(row, ensure_ascii=False)))
    # An invalidation is never taken back. It only seems gone while its fact is being derived again.
    gone = (key for key, base in bases.items() if base not in (_GONE, PRIVATE))
    return found + [Item(key, None) for key in gone if not key.startswith(INVALIDATION)]


class Statements:
    """Takes in other machines' rows, after the entries that they hang on."""

    def __init__(self, arrivals: Arrivals) -> None:
        self._arrivals, self._db = arrivals, arrivals.db
        self._has_invalidated = False

    @cached_property
    def _mine(self) -> dict[str, Row]:
        return dict(stated_rows.of_wing(self._db, self._arrivals.wing))

    @cached_property
    def _bases(self) -> dict[str, str]:
        return _bases(self._db, self._arrivals.name)

    def take(self, item: Item) -> None:
        """Raises `ValueError` if the row cannot be read."""
        if (table := stated_rows.types().get(type := item.key.partition(":")[0])) is None:
            raise ValueError("a newer version stated it")
        mine, base = self._mine.get(item.key), self._bases.get(item.key)
        is_known = base not in (None, _GONE, PRIVATE)
        if item.body is None:
            if mine and (is_known or (table.key and base != _GONE)):
                self._delete(table, mine, is_erasure=bool(table.texts))
        elif mine or not is_known or type == INVALIDATION:
            theirs = {**json.loads(item.body), "type": type}
            if not self._put(
                table, mine, theirs, json.loads(base or "") if is_known else None, base == _GONE
            ):
                return
        acknowledge(self._db, self._arrivals.name, [item])

    def finish(self) -> None:
        if self._has_invalidated:
            withdrawals.refresh(self._db)

    def _put(
        self, table: Table, mine: Row | None, theirs: Row, base: dict[str, str] | None, is_restated: bool
    ) -> bool:
        """Return False if the row has no place here, which is not to be taken for deleting it."""
        merged = dict(theirs)
        if merged.get("wing"):
            merged["wing"] = self._arrivals.wing
        for name, mark in _hashes(mine or {}).items():
            if mine and (bool(mine[name]) if base is None else mark != base.get(name)):
                merged[name] = mine[name]
                # An erasure wins over what this machine says.
                is_redacted = name in table.texts and redactions.MASK in (theirs.get(name) or "")
                if is_redacted and mine[name] and _hashes(theirs)[name] != (base or {}).get(name):
                    merged[name] = redactions.combined(mine[name], theirs[name])
        saved = rows.read(merged)
        if merged == mine:
            return True
        if mine:
            is_redaction = any("[masked:" in (merged[c] or "") != mine[c] for c in table.texts)
            self._delete(table, mine, is_erasure=is_redaction)
        if table.key and (mine or is_restated):
            self._db.execute("DELETE FROM erased_ids WHERE id = ?", (merged[table.key],))
        self._has_invalidated |= saved.type == INVALIDATION
        is_filed = saved.file(self._arrivals.filing, None) is None
        return is_filed or saved.type == INVALIDATION or tables.is_erased(self._db, table.name, merged)

    def _delete(self, table: Table, row: Row, *, is_erasure: bool) -> None:
        values = {name: row[name] for name in stated_rows.identity(self._db, table)}
        if table.drawer and "drawer_id" in values:
            values[table.drawer] = drawer = record.number_of(self._db, values.pop("drawer_id"))
            self._arrivals.filing.touched.update([drawer] if drawer else [])
        where = " AND ".join(f"{name} = :{name}" for name in values)
        if is_erasure:
            self._arrivals.has_erased = True
            records.leave_traces(self._db, self._arrivals.order, table, where, values)
        if table.nature == Nature.STATED:
            self._db.execute(f"DELETE FROM {table.name} WHERE {where}", values)
        else:
            self._db.execute(f"UPDATE {table.name} SET successor = NULL WHERE {where}", values)
