"""Questions to the graph: what holds of an entity, how that changed, and how large the graph is."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from stillroom_events import ids as typed_ids
from stillroom_events.operations.graph import Entity, Fact, GraphStats, Link, Node, WholeGraph
from stillroom_palace.knowledge.graph import entities, facts
from stillroom_palace.knowledge.graph.facts import HOLDS, IN_WING
from stillroom_palace.knowledge.graph.vocabulary import VALUE, takes_value
from stillroom_palace.model.entries import digest
from stillroom_palace.store.drawers import iso
from stillroom_palace.store.queries import ids as stored_ids
from stillroom_palace.store.queries import record

TOUCHES = """id IN (
    SELECT f.id FROM json_each(:ids) JOIN facts f ON subject_id = value
    UNION SELECT f.id FROM json_each(:ids) JOIN facts f ON object_id = value
)"""
# What sessions did is plentiful, and must not crowd out what was stated or decided.
WEIGHTIEST = "subject_id GLOB 'session:*', origin != 'stated', valid_from DESC, id DESC"
_ID_CHARS = 6
_CURATED = """
    SELECT drawer, 'has_category', category FROM appraisals WHERE drawer = ?1 AND category IS NOT NULL
    UNION ALL SELECT drawer, 'has_importance', printf('%.2f', importance) FROM appraisals WHERE drawer = ?1
    UNION ALL SELECT drawer, predicate, other FROM likenesses WHERE drawer = ?1 OR other = ?1
"""


def resolve(db: sqlite3.Connection, name: str, wing: str | None) -> list[str]:
    """Return the ids that a name means, counting drawers that only curation has spoken of."""
    ids = entities.find(db, name, wing)
    bare = typed_ids.bare(name).lower()
    # A word that is a name as it stands, or too short to be told from one, is no beginning of an id.
    if not ids and (len(bare) >= _ID_CHARS or bare != name.lower()):
        bare = typed_ids.meant("drawer", bare, stored_ids.drawers(db, bare, typed_ids.NAMED + 1)) or bare
    if record.number_of(db, bare):
        ids.append(f"drawer:{bare}")
    return list(dict.fromkeys(ids))


def named(db: sqlite3.Connection, name: str, wing: str | None) -> list[str]:
    """Return the ids whose facts answer a question about a name."""
    return resolve(db, name, wing) + entities.decisions_naming(db, name, wing)


def describe(db: sqlite3.Connection, ids: Sequence[str]) -> list[Entity]:
    groups = {same[0]: same[1:] for same in (entities.same_as(db, entity_id) for entity_id in ids)}
    return [Entity(id=main, type=entities.type_of(main), aliases=others) for main, others in groups.items()]


def about(
    db: sqlite3.Connection,
    ids: Sequence[str],
    wing: str | None,
    at: float,
    limit: int,
    predicate: str | None = None,
) -> list[Fact]:
    """Return the facts that name one of the entities and hold at that time."""
    predicate = predicate and facts.verb(predicate)
    wanted = {"ids": json.dumps(ids), "wing": wing, "at": at, "limit": limit, "predicate": predicate}
    condition = f"{TOUCHES} AND {IN_WING} AND {HOLDS} AND (:predicate IS NULL OR predicate = :predicate)"
    found = facts.select(db, f"{condition} ORDER BY {WEIGHTIEST} LIMIT :limit", wanted)
    found += [fact for fact in _curated(db, ids, at, limit) if predicate in (None, fact.predicate)]
    return found[:limit]


def timeline(db: sqlite3.Connection, ids: Sequence[str] | None, wing: str | None, limit: int) -> list[Fact]:
    """Return facts whether or not they have ended. With no entity, sessions' routine is left out."""
    which = "subject_id NOT GLOB 'session:*' AND valid_from IS NOT NULL" if ids is None else TOUCHES
    wanted = {"ids": json.dumps(ids), "wing": wing, "limit": limit}
    found = facts.select(db, f"{which} AND {IN_WING} ORDER BY {WEIGHTIEST} LIMIT :limit", wanted)
    return (found + _curated(db, ids or (), None, limit))[:limit]


def _curated(db: sqlite3.Connection, ids: Sequence[str], at: float | None, limit: int) -> list[Fact]:
    """Curation keeps these in tables of its own, where search can use them."""
    drawer_ids = (each.partition(":")[2] for each in ids if entities.type_of(each) == "drawer")
    return [fact for each in drawer_ids for fact in islice(_of_drawer(db, each, at), limit)]


def _of_drawer(db: sqlite3.Connection, drawer_id: str, at: float | None) -> Iterator[Fact]:
    for drawer, predicate, value in db.execute(_CURATED, (record.number_of(db, drawer_id),)).fetchall():
        row = record.drawer(db, drawer)
        object = f"drawer:{record.drawer(db, value)['drawer_id']}" if isinstance(value, int) else value
        if at is None or row["authored_at"] <= at:
            yield Fact(
                fact_id=digest(row["drawer_id"], predicate, object)[:8].hex(),
                subject=f"drawer:{row['drawer_id']}",
                predicate=predicate,
                object=object,
                wing=row["wing"],
                origin="curation",
                valid_from=iso(row["authored_at"]),
                drawer_id=row["drawer_id"],
            )


def whole(db: sqlite3.Connection, wing: str | None, limit: int) -> WholeGraph:
    aliases = entities.canonical_ids(db)
    query = f"SELECT * FROM dated_facts WHERE {IN_WING} ORDER BY {WEIGHTIEST} LIMIT :limit"
    rows = db.execute(query, {"wing": wing, "limit": limit + 1}).fetchall()
    files = record.source_files(db, (row["source"] for row in rows))
    nodes: dict[str, Node] = {}

    def node(entity_id: str, name: str, *, is_value: bool = False) -> str:
        main = f"{VALUE}:{name}" if is_value else aliases.get(entity_id, entity_id)
        if main not in nodes:
            kind = VALUE if is_value else entities.type_of(main)
            nodes[main] = Node(id=main, name=name if is_value or main == entity_id else main, type=kind)
        return main

    links = [
        Link(
            subject=node(row["subject_id"], row["subject"]),
            predicate=row["predicate"],
            object=node(
                row["object_id"], row["object"], is_value=takes_value(row["subject_id"], row["predicate"])
            ),
            valid_from=None if row["valid_from"] is None else iso(row["valid_from"]),
            valid_to=None if row["ended_at"] is None else iso(row["ended_at"]),
            source_file=files.get(row["source"]),
        )
        for row in rows[:limit]
    ]
    return WholeGraph(nodes=list(nodes.values()), links=links, truncated=len(rows) > limit)


def stats(db: sqlite3.Connection, wing: str | None, now: float) -> GraphStats:
    aliases = entities.canonical_ids(db)
    query = f"SELECT subject_id, predicate, object_id, origin, {HOLDS} FROM dated_facts WHERE {IN_WING}"
    rows = db.execute(query, {"wing": wing, "at": now}).fetchall()
    mentioned = {row[0] for row in rows} | {row[2] for row in rows if not takes_value(row[0], row[1])}
    mentioned = {aliases.get(entity_id, entity_id) for entity_id in mentioned}
    return GraphStats(
        entities=len(mentioned),
        facts=len(rows),
        current_facts=sum(row[4] for row in rows),
        aliases=len(aliases),
        types=dict(Counter(map(entities.type_of, mentioned)).most_common()),
        predicates=dict(Counter(row["predicate"] for row in rows).most_common()),
        origins=dict(Counter(row["origin"] for row in rows).most_common()),
    )
