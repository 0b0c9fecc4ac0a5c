"""A part of the graph that is small enough to draw."""

import json
import math
import sqlite3
from collections.abc import Collection, Iterator

from stillroom_events.operations.browsing import GraphMap, KgMap, Link, MapNode
from stillroom_palace.knowledge.graph import entities, facts
from stillroom_palace.knowledge.graph.queries import TOUCHES, WEIGHTIEST
from stillroom_palace.knowledge.graph.vocabulary import VALUE, takes_value
from stillroom_palace.store.drawers import iso

# The garden's bookkeeping would bury the rest.
_OF_INTEREST = "subject_id NOT GLOB 'cluster:*' AND object_id NOT GLOB 'cluster:*'"
# So many rows are read for each fact that is wanted, since some say the same.
_REPEATS = 4
_SESSIONS_PROJECT = "predicate = 'worked_on' AND subject_id IN (SELECT value FROM json_each(:ids))"


def lay_out(db: sqlite3.Connection, request: KgMap) -> GraphMap:
    centre = entities.find(db, request.entity, request.wing) if request.entity else []
    if request.entity:
        centre += entities.decisions_naming(db, request.entity, request.wing)
    chosen: dict[tuple[object, ...], sqlite3.Row] = {}
    for row in _around(db, request, centre) if request.entity else _overall(db, request):
        known = chosen.setdefault(claim := _claim(db, row), row)
        if (row["valid_from"] or -math.inf) < (known["valid_from"] or -math.inf):
            chosen[claim] = row
        if len(chosen) > request.limit:
            break
    central = {entities.canonical(db, entity_id) for entity_id in centre}
    nodes: dict[str, MapNode] = {}
    links = [_link(db, row, nodes, central) for row in list(chosen.values())[: request.limit]]
    scope = f"{TOUCHES if request.entity else _OF_INTEREST} AND {facts.IN_WING}"
    wanted = {"ids": json.dumps(centre), "wing": request.wing}
    (earliest,) = db.execute(f"SELECT min(valid_from) FROM facts WHERE {scope}", wanted).fetchone()
    return GraphMap(
        nodes=list(nodes.values()),
        facts=links,
        earliest=None if earliest is None else iso(earliest),
        truncated=len(chosen) > request.limit,
    )


def _claim(db: sqlite3.Connection, row: sqlite3.Row) -> tuple[object, ...]:
    """The same is on record once for each wing, spelling or drawer that gave it, and is drawn once."""
    is_value = takes_value(row["subject_id"], row["predicate"])
    target = row["object"] if is_value else entities.canonical(db, row["object_id"])
    return entities.canonical(db, row["subject_id"]), row["predicate"], target, row["valid_to"]


def _overall(db: sqlite3.Connection, request: KgMap) -> Iterator[sqlite3.Row]:
    for row in _select(db, request, _OF_INTEREST):
        # Or what a session did would float apart from its project.
        if entities.type_of(row["subject_id"]) == "session":
            yield from _select(db, request, _SESSIONS_PROJECT, [row["subject_id"]])
        yield row


def _around(db: sqlite3.Connection, request: KgMap, centre: list[str]) -> Iterator[sqlite3.Row]:
    nearest = _select(db, request, TOUCHES, centre)
    yield from nearest
    ends = {row["subject_id"] for row in nearest}
    ends |= {row["object_id"] for row in nearest if not takes_value(row["subject_id"], row["predicate"])}
    yield from _select(db, request, TOUCHES, {same for end in ends for same in entities.same_as(db, end)})


def _select(
    db: sqlite3.Connection, request: KgMap, which: str, ids: Collection[str] = ()
) -> list[sqlite3.Row]:
    # Chosen from the bare table, so that the view works out when they ended only for these.
    query = f"""
        SELECT * FROM dated_facts WHERE id IN (
            SELECT id FROM facts WHERE {which} AND {facts.IN_WING} AND (valid_from IS NULL OR valid_from <= :at)
            ORDER BY {WEIGHTIEST} LIMIT :limit
        ) ORDER BY {WEIGHTIEST}
    """
    at = request.as_of.timestamp() if request.as_of else math.inf
    wanted = {
        "ids": json.dumps(list(ids)),
        "wing": request.wing,
        "at": at,
        "limit": request.limit * _REPEATS + 1,
    }
    return db.execute(query, wanted).fetchall()


def _link(db: sqlite3.Connection, row: sqlite3.Row, nodes: dict[str, MapNode], central: set[str]) -> Link:
    """Return a fact as a link, and add its ends to `nodes`."""
    ends = {}
    for end in ("subject", "object"):
        if end == "object" and takes_value(row["subject_id"], row["predicate"]):
            # Two keys that both hold "1" have nothing in common.
            node_id, kind, name = f"{VALUE}:{row['fact_id']}", VALUE, row[end]
        else:
            node_id = entities.canonical(db, row[f"{end}_id"])
            kind, name = entities.type_of(node_id), row[end] if node_id == row[f"{end}_id"] else node_id
        nodes.setdefault(node_id, MapNode(id=node_id, name=name, type=kind, central=node_id in central))
        ends[f"{end}_id"] = node_id
    return Link(**facts.as_fact(row).model_dump(), **ends)
