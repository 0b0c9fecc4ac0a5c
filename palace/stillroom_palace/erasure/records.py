"""The text that lies outside drawers: in the stated tables, and in cursors."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any

from stillroom_events.masking import mask
from stillroom_palace.erasure import traces
from stillroom_palace.erasure.order import Order
from stillroom_palace.erasure.selection import SAMPLE_CHARS, SAMPLES, has_telling_tool
from stillroom_palace.knowledge.graph import facts
from stillroom_palace.knowledge.graph.entities import normalise
from stillroom_palace.store import erasing, tombstones
from stillroom_palace.store.tables.declaration import Nature, Table
from stillroom_palace.store.tables.features import TABLES

_NAMED = "SELECT 1 FROM facts WHERE subject_id IN (:alias, :entity) OR object_id IN (:alias, :entity)"


def _with_text() -> list[Table]:
    found = (table for table in TABLES if table.nature == Nature.STATED and table.texts)
    return sorted(found, key=lambda table: (table.time is None, table.name))


def survey(db: sqlite3.Connection, order: Order) -> tuple[Counter[str], list[str]]:
    """Count the chosen records by table, and quote a few as masking would leave them."""
    counts, samples = Counter[str](), list[str]()
    for table in _with_text():
        for row in _chosen(db, order, table):
            counts[table.name] += 1
            if len(samples) < SAMPLES:
                samples.append(" ".join(filter(None, _masked_texts(table, row).values()))[:SAMPLE_CHARS])
    return counts, samples


def carry_out(db: sqlite3.Connection, order: Order) -> None:
    unnamed: set[str] = set()
    for table in _with_text():
        columns = db.execute("SELECT name FROM pragma_table_info(?) WHERE pk", (table.name,))
        primary = [name for (name,) in columns] or table.texts
        where = " AND ".join(f"{key} IS ?" for key in primary)
        for row in list(_chosen(db, order, table)):
            keys = [row[key] for key in primary]
            if order.action == "redact" and table.name != "aliases":
                values = _masked(table, row)
                assignments = ", ".join(f"{column} = ?" for column in values)
                update = f"UPDATE OR REPLACE {table.name} SET {assignments} WHERE {where}"
                db.execute(update, [*values.values(), *keys])
            else:
                db.execute(f"DELETE FROM {table.name} WHERE {where}", keys)
                traces.leave(db, order, *_name(table, row))
                if table.key:
                    db.execute("INSERT OR IGNORE INTO erased_ids VALUES (?)", (row[table.key],))
                if table.name == "facts":
                    unnamed.update((row["subject_id"], row["object_id"]))
    # An alias has no wing or date, so it goes with the last fact about its entity.
    for alias in db.execute("SELECT * FROM aliases").fetchall():
        if unnamed.intersection(alias) and not db.execute(_NAMED, dict(alias)).fetchone():
            db.execute("DELETE FROM aliases WHERE alias = ?", (alias["alias"],))
    erasing.drop_orphaned_settlements(db)
    for session in {*order.sessions, order.session}:
        if tombstones.has_name(db, "session", session):
            db.execute("DELETE FROM tellings WHERE session_id = ?", (session,))
    _clean_cursors(db, order)
    _clean_branches(db, order)


def leave_traces(
    db: sqlite3.Connection, order: Order, table: Table, where: str, values: dict[str, Any]
) -> None:
    """Note the rows that are about to go because another machine erased them."""
    for row in list(_rows(db, table, where, values)):
        traces.leave(db, order, *_name(table, row))


def _rows(
    db: sqlite3.Connection, table: Table, where: str, values: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    stated = f"FROM {table.name} WHERE NOT ({table.derived_rows or 0}) AND {where}"
    for found in db.execute(f"SELECT *, {table.time or 'NULL'} AS at {stated}", values):
        yield {"wing": None, **dict(found)}


def _chosen(db: sqlite3.Connection, order: Order, table: Table) -> Iterator[dict[str, Any]]:
    for row in _rows(db, table, "true", {}):
        texts = [row[column] for column in table.texts if row[column]]
        if order.action == "redact":
            if any(text != row[column] for column, text in _masked_texts(table, row).items()):
                yield row
            continue
        if traces.left(db, order, *_name(table, row)):
            yield row
        wings = [row[column] for column in table.wings] or [None]
        if any(order.covers(row.get("session_id"), wing, row["at"]) for wing in wings):
            finds = order.finds_name if table.name == "aliases" else order.finds
            if not order.pattern or any(finds(text) for text in texts):
                yield row


def _name(table: Table, row: dict[str, Any]) -> tuple[object, ...]:
    return table.name, row["wing"], row["at"], *(row[column] for column in table.texts)


def _masked_texts(table: Table, row: dict[str, Any]) -> dict[str, Any]:
    texts = {column: row[column] and mask(row[column]) for column in table.texts}
    if table.name == "facts":
        texts["object"] = facts.masked_object(texts["subject"], texts["predicate"], texts["object"])
    return texts


def _masked(table: Table, row: dict[str, Any]) -> dict[str, object]:
    texts = _masked_texts(table, row)
    if table.name != "facts":
        return texts
    triple = facts.triple_of(row["wing"], texts["subject"], texts["predicate"], texts["object"])
    ids = {f"{side}_id": normalise(texts[side]) for side in ("subject", "object")}
    return {**texts, **ids, "triple": triple}


def _clean_branches(db: sqlite3.Connection, order: Order) -> None:
    """Some hosts name the branch once, so its reader keeps it for the entries to come."""
    for path, _, state in erasing.cursors_holding(db, "branch"):
        if isinstance(branch := state.get("branch"), str) and (
            order.finds_branch(branch) or traces.left(db, order, "cursor", path)
        ):
            traces.leave(db, order, "cursor", path)
            erasing.set_cursor_state(db, path, {**state, "branch": None})


def _clean_cursors(db: sqlite3.Connection, order: Order) -> None:
    for path, source, state in erasing.cursors_holding(db, '"calls": {"'):
        if source not in tombstones.KEEP_CALLS:
            continue
        tombstones.withhold_calls(db, state)
        for call_id, (tool, target, _room, own) in state["calls"].items():
            if has_telling_tool(order, tool):
                state["calls"][call_id] = (tombstones.UNNAMED_TOOL, None, tombstones.UNNAMED_TOOL, own)
            elif target and (order.finds(target) or mask(target) != target):
                state["calls"][call_id] = (tool, None, tombstones.plain_room(tool), own)
        erasing.set_cursor_state(db, path, state)
