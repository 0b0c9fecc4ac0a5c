"""What users and agents tell the graph: facts, their end, and exact values under a key."""

import json
import sqlite3
import time

from stillroom_events.errors import NotFound
from stillroom_events.operations.graph import Fact, KeyValue, KgAdd, KgInvalidate
from stillroom_palace.knowledge.graph import entities, facts, withdrawals
from stillroom_palace.knowledge.graph.facts import HOLDS, IN_WING, IS_SET, IS_VALUE, LATEST_FIRST
from stillroom_palace.knowledge.graph.vocabulary import STATED
from stillroom_palace.model.entries import storable
from stillroom_palace.store import drawers

_MATCHES = """
    subject_id IN (SELECT value FROM json_each(:subjects)) AND predicate = :predicate
    AND object_id IN (SELECT value FROM json_each(:objects))
"""


def add(db: sqlite3.Connection, request: KgAdd, wing: str, now: float) -> tuple[Fact, bool]:
    """Return the fact, and whether it was known already."""
    since = request.valid_from.timestamp() if request.valid_from else now
    words = facts.storable_words(request.subject, request.predicate, request.object)
    subject, predicate, _ = words
    wanted = {"triple": facts.triple_of(wing, *words), "origin": STATED, "at": since}
    same = f"triple = :triple AND +origin = :origin AND ({HOLDS} OR valid_from = :at)"
    known = facts.select(db, same, wanted)
    replaced = _matching(db, subject, predicate, request.replaces, wing, since) if request.replaces else []
    if request.replaces and not (replaced or known):
        raise NotFound("there is no such fact to replace; `stillroom kg-query` shows what holds")
    source = drawers.by_id(db, request.source)["id"] if request.source else None
    if known:
        fact_id = known[0].fact_id
    else:
        fact_id = facts.add(
            db, *words, origin=STATED, wing=wing, context=request.context, valid_from=since, source=source
        )
    db.execute("UPDATE facts SET source = ? WHERE fact_id = ? AND source IS NULL", (source, fact_id))
    for row in replaced:
        if row["fact_id"] != fact_id:
            _end(db, row, since, fact_id)
    return facts.by_id(db, fact_id), bool(known)


def invalidate(db: sqlite3.Connection, request: KgInvalidate, wing: str | None, now: float) -> list[Fact]:
    """End a fact and return it. One that has ended already is returned as it is."""
    at = request.ended.timestamp() if request.ended else now
    triple = (storable(request.subject), request.predicate, request.object)
    holding = _matching(db, *triple, wing, at)
    for row in holding:
        _end(db, row, at, None)
    rows = holding or [row for row in _matching(db, *triple, wing, None) if row["ended_at"] is not None]
    if not rows:
        raise NotFound("no such fact holds at that time; `stillroom kg-timeline` shows what does")
    return [facts.by_id(db, row["fact_id"]) for row in rows]


def _matching(
    db: sqlite3.Connection, subject: str, predicate: str, object: str, wing: str | None, at: float | None
) -> list[sqlite3.Row]:
    # A fact that was stored before its object counted as a secret holds it in clear.
    objects = {storable(object), facts.storable_words(subject, predicate, object)[2]}
    wanted = {
        "subjects": json.dumps(entities.spellings(db, subject)),
        "predicate": facts.verb(predicate),
        "objects": json.dumps([spelling for each in objects for spelling in entities.spellings(db, each)]),
        "wing": wing,
        "at": at,
    }
    query = f"SELECT * FROM dated_facts WHERE {_MATCHES} AND {IN_WING} AND (:at IS NULL OR {HOLDS})"
    return db.execute(query, wanted).fetchall()


def _end(db: sqlite3.Connection, row: sqlite3.Row, at: float, successor: str | None) -> None:
    own = row["origin"] == STATED
    if not own:
        db.execute("INSERT OR IGNORE INTO invalidations VALUES (?, ?)", (row["triple"], at))
        withdrawals.refresh(db)
    db.execute(
        "UPDATE facts SET valid_to = ?, superseded_by = ? WHERE id = ?",
        (at if own else None, successor and f"fact:{successor}", row["id"]),
    )


def set_value(db: sqlite3.Connection, key: str, value: str, wing: str, now: float) -> KeyValue:
    """Set a key. Its earlier value ends, and stays in its history."""
    subject, _, value = facts.storable_words(f"key:{storable(key)}", "has_value", value)
    query = (
        f"SELECT * FROM dated_facts WHERE subject_id = ? AND +wing = ? AND {IS_VALUE} AND ended_at IS NULL"
    )
    earlier = db.execute(query, (entities.normalise(subject), wing)).fetchall()
    if [row["object"] for row in earlier] == [value]:
        return _as_value(facts.as_fact(earlier[0]))
    fact_id = facts.add(db, subject, "has_value", value, origin=STATED, wing=wing, valid_from=now)
    for row in earlier:
        _end(db, row, now, fact_id)
    return _as_value(facts.by_id(db, fact_id))


def get_value(
    db: sqlite3.Connection, key: str, wing: str, at: float | None
) -> tuple[KeyValue | None, list[KeyValue]]:
    """Return the value at that time or else now, and every value that the key has had, the latest first."""
    wanted = {"key": entities.normalise(f"key:{key}"), "wing": wing, "at": time.time() if at is None else at}
    of_key = f"subject_id = :key AND {IN_WING} AND {IS_VALUE}"
    holding = facts.select(
        db, f"{of_key} AND {IS_SET if at is None else HOLDS} ORDER BY {LATEST_FIRST}", wanted
    )
    history = facts.select(db, f"{of_key} ORDER BY valid_from DESC LIMIT 100", wanted)
    return _as_value(holding[0]) if holding else None, [_as_value(fact) for fact in history]


def values(db: sqlite3.Connection, prefix: str, wing: str | None, at: float) -> list[KeyValue]:
    condition = f"{IS_VALUE} AND instr(subject_id, :prefix) = 1 AND {IN_WING} AND {IS_SET}"
    wanted = {"prefix": f"key:{prefix}", "wing": wing, "at": at}
    chosen: dict[tuple[str, str | None], KeyValue] = {}
    for fact in facts.select(db, f"{condition} ORDER BY subject_id, wing, {LATEST_FIRST}", wanted):
        chosen.setdefault((entities.normalise(fact.subject), fact.wing), _as_value(fact))
    return list(chosen.values())


def _as_value(fact: Fact) -> KeyValue:
    return KeyValue(key=fact.subject.partition(":")[2], value=fact.object, **fact.model_dump())
