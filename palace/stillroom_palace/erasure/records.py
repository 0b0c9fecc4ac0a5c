"""The text that lies outside drawers: diaries, stated facts, aliases, tunnels and cursors."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from stillroom_events.masking import mask
from stillroom_palace.erasure import traces
from stillroom_palace.erasure.order import Order
from stillroom_palace.erasure.selection import SAMPLE_CHARS, SAMPLES, has_telling_tool
from stillroom_palace.knowledge.graph import facts
from stillroom_palace.knowledge.graph.entities import normalise
from stillroom_palace.knowledge.graph.vocabulary import STATED
from stillroom_palace.store import tombstones


@dataclass(frozen=True)
class _Table:
    name: str
    query: str
    keys: tuple[str, ...]
    texts: tuple[str, ...]


_FACTS = _Table(
    "facts",
    f"SELECT *, valid_from AS at FROM facts WHERE origin = '{STATED}'",
    ("id",),
    ("subject", "predicate", "object", "context"),
)
_ALIASES = _Table(
    "aliases", "SELECT *, NULL AS wing, NULL AS at FROM aliases", ("alias",), ("alias", "entity")
)
_TUNNELS = _Table(
    "tunnels",
    "SELECT *, NULL AS at FROM tunnels",
    ("wing", "room", "to_wing", "to_room"),
    ("room", "to_room", "label"),
)
_DIARIES = _Table("diaries", "SELECT *, written_at AS at FROM diaries", ("id",), ("agent", "topic", "entry"))
_TABLES = (_DIARIES, _FACTS, _ALIASES, _TUNNELS)
_NAMED = "SELECT 1 FROM facts WHERE subject_id IN (:alias, :entity) OR object_id IN (:alias, :entity)"


def survey(db: sqlite3.Connection, order: Order) -> tuple[Counter[str], list[str]]:
    """Count the chosen records by table, and quote a few as masking would leave them."""
    counts, samples = Counter[str](), list[str]()
    for table in _TABLES:
        for row in _chosen(db, order, table):
            counts[table.name] += 1
            if len(samples) < SAMPLES:
                samples.append(" ".join(filter(None, _masked_texts(table, row).values()))[:SAMPLE_CHARS])
    return counts, samples


def carry_out(db: sqlite3.Connection, order: Order) -> None:
    unnamed: set[str] = set()
    for table in _TABLES:
        where = " AND ".join(f"{key} = ?" for key in table.keys)
        for row in list(_chosen(db, order, table)):
            keys = [row[key] for key in table.keys]
            if order.action == "redact" and table is not _ALIASES:
                values = _masked(table, row)
                assignments = ", ".join(f"{column} = ?" for column in values)
                update = f"UPDATE OR REPLACE {table.name} SET {assignments} WHERE {where}"
                db.execute(update, [*values.values(), *keys])
            else:
                db.execute(f"DELETE FROM {table.name} WHERE {where}", keys)
                traces.leave(db, order, *_name(table, row))
                if table is _FACTS:
                    unnamed.update((row["subject_id"], row["object_id"]))
    # An alias has no wing or date, so it goes with the last fact about its entity.
    for alias in db.execute("SELECT * FROM aliases").fetchall():
        if unnamed.intersection(alias) and not db.execute(_NAMED, dict(alias)).fetchone():
            db.execute("DELETE FROM aliases WHERE alias = ?", (alias["alias"],))
    gone = "NOT EXISTS (SELECT 1 FROM drawers WHERE drawer_id = {})"
    db.execute(f"DELETE FROM settlements WHERE {gone.format('earlier')} OR {gone.format('later')}")
    for session in {*order.sessions, order.session}:
        if tombstones.has_name(db, "session", session):
            db.execute("DELETE FROM tellings WHERE session_id = ?", (session,))
    _clean_cursors(db, order)
    _clean_branches(db, order)


def _chosen(db: sqlite3.Connection, order: Order, table: _Table) -> Iterator[sqlite3.Row]:
    for row in db.execute(table.query):
        texts = [row[column] for column in table.texts if row[column]]
        if order.action == "redact":
            if any(text != row[column] for column, text in _masked_texts(table, row).items()):
                yield row
            continue
        if traces.left(db, order, *_name(table, row)):
            yield row
        wings = [row["wing"], row["to_wing"]] if table is _TUNNELS else [row["wing"]]
        if any(order.covers(None, wing, row["at"]) for wing in wings):
            finds = order.finds_name if table is _ALIASES else order.finds
            if not order.pattern or any(finds(text) for text in texts):
                yield row


def _name(table: _Table, row: sqlite3.Row) -> tuple[object, ...]:
    return table.name, row["wing"], row["at"], *(row[column] for column in table.texts)


def _masked_texts(table: _Table, row: sqlite3.Row) -> dict[str, Any]:
    texts = {column: row[column] and mask(row[column]) for column in table.texts}
    if table is _FACTS:
        texts["object"] = facts.masked_object(texts["subject"], texts["predicate"], texts["object"])
    return texts


def _masked(table: _Table, row: sqlite3.Row) -> dict[str, object]:
    texts = _masked_texts(table, row)
    if table is not _FACTS:
        return texts
    triple = facts.triple_of(row["wing"], texts["subject"], texts["predicate"], texts["object"])
    ids = {f"{side}_id": normalise(texts[side]) for side in ("subject", "object")}
    return {**texts, **ids, "triple": triple}


def _clean_branches(db: sqlite3.Connection, order: Order) -> None:
    """Some hosts name the branch once, so its reader keeps it for the entries to come."""
    for path, packed in db.execute("SELECT path, state FROM cursors WHERE instr(state, 'branch')").fetchall():
        state = json.loads(packed)
        if isinstance(branch := state.get("branch"), str) and (
            order.finds_branch(branch) or traces.left(db, order, "cursor", path)
        ):
            traces.leave(db, order, "cursor", path)
            db.execute(
                "UPDATE cursors SET state = ? WHERE path = ?", (json.dumps({**state, "branch": None}), path)
            )


def _clean_cursors(db: sqlite3.Connection, order: Order) -> None:
    waiting = """SELECT path, source, state FROM cursors WHERE state LIKE '%"calls": {"%'"""
    for path, source, packed in db.execute(waiting).fetchall():
        if source not in tombstones.KEEP_CALLS:
            continue
        state = json.loads(packed)
        tombstones.withhold_calls(db, state)
        for call_id, (tool, target, _room, own) in state["calls"].items():
            if has_telling_tool(order, tool):
                state["calls"][call_id] = (tombstones.UNNAMED_TOOL, None, tombstones.UNNAMED_TOOL, own)
            elif target and (order.finds(target) or mask(target) != target):
                state["calls"][call_id] = (tool, None, tombstones.plain_room(tool), own)
        db.execute("UPDATE cursors SET state = ? WHERE path = ?", (json.dumps(state), path))
