"""Handlers for the knowledge graph, key-value facts, tunnels and diaries."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from stillroom_events.errors import StillroomError
from stillroom_events.operations import graph as ops
from stillroom_events.operations.base import ResultT
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.graph import (
    diary,
    entities,
    facts,
    queries,
    rivals,
    stated,
    traversal,
    tunnels,
)
from stillroom_palace.model.entries import storable, well_formed
from stillroom_palace.store import wings
from stillroom_workers.writer.handlers.call import Call, handles

_CATCH_UP_S = 2.0


@handles(ops.KG_ADD)
def kg_add(call: Call, request: ops.KgAdd) -> ops.FactAdded:
    with _writing(call, request) as (db, wing):
        fact, known = stated.add(db, request, wing, time.time())
    return _noting_masks(ops.FactAdded(fact=fact, already_stored=known))


@handles(ops.KG_INVALIDATE)
def kg_invalidate(call: Call, request: ops.KgInvalidate) -> ops.Facts:
    warnings = _caveats(call, request.wing)
    with _writing(call, request) as (db, wing):
        return ops.Facts(facts=stated.invalidate(db, request, wing, time.time()), warnings=warnings)


@handles(ops.KG_QUERY)
def kg_query(call: Call, request: ops.KgQuery) -> ops.Facts:
    warnings = _caveats(call, request.wing)
    with _reading(call, request) as (db, wing):
        named = queries.named(db, request.entity, wing)
        found = queries.about(db, named, wing, _at(request.as_of), request.limit + 1, request.predicate)
        warnings += [
            f"{rivals.described(group)}: is one out of date?" for group in rivals.among(db, found)[:3]
        ]
        return ops.Facts(
            facts=found[: request.limit],
            entities=queries.describe(db, queries.resolve(db, request.entity, wing)) if found else [],
            truncated=len(found) > request.limit,
            warnings=warnings,
        )


@handles(ops.KG_TIMELINE)
def kg_timeline(call: Call, request: ops.KgTimeline) -> ops.Facts:
    warnings, name = _caveats(call, request.wing), request.entity
    with _reading(call, request) as (db, wing):
        ids = queries.resolve(db, name, wing) if name else []
        named = queries.named(db, name, wing) if name else None
        found = queries.timeline(db, named, wing, request.limit + 1)
        return ops.Facts(
            facts=sorted(
                found[: request.limit], key=lambda fact: (fact.valid_from or "", fact.valid_to or "~")
            ),
            entities=queries.describe(db, ids) if found else [],
            truncated=len(found) > request.limit,
            warnings=warnings,
        )


@handles(ops.KG_STATS)
def kg_stats(call: Call, request: ops.KgStats) -> ops.GraphStats:
    warnings = _caveats(call, request.wing)
    with _reading(call, request) as (db, wing):
        return queries.stats(db, wing, time.time()).model_copy(update={"warnings": warnings})


@handles(ops.KG_EXPORT)
def kg_export(call: Call, request: ops.KgExport) -> ops.WholeGraph:
    warnings = _caveats(call, request.wing)
    with _reading(call, request) as (db, wing):
        return queries.whole(db, wing, request.limit).model_copy(update={"warnings": warnings})


@handles(ops.KG_ALIAS)
def kg_alias(call: Call, request: ops.KgAlias) -> ops.Aliased:
    change = entities.remove_alias if request.remove else entities.add_alias
    with call.palace.database.writing() as db:
        ids = change(db, storable(request.alias), storable(request.entity))
        return ops.Aliased(entity=queries.describe(db, ids)[0])


@handles(ops.TRAVERSE)
def traverse(call: Call, request: ops.Traverse) -> ops.Traversal:
    warnings = _caveats(call, request.wing)
    with _reading(call, request) as (db, wing):
        walked = traversal.traverse(
            db,
            request.start,
            wing=wing,
            max_hops=request.max_hops,
            limit=request.limit,
            at=_at(request.as_of),
        )
    return walked.model_copy(update={"warnings": warnings})


@handles(ops.TUNNELS)
def list_tunnels(call: Call, request: ops.Tunnels) -> ops.TunnelList:
    with call.palace.database.reading() as db:
        found = tunnels.find(db, request.wing, request.room)
    return ops.TunnelList(tunnels=found[: request.limit], truncated=len(found) > request.limit)


@handles(ops.TUNNEL_ADD)
def tunnel_add(call: Call, request: ops.TunnelAdd) -> ops.TunnelList:
    with _writing(call, request) as (db, wing):
        return ops.TunnelList(tunnels=[tunnels.add(db, request, wing)])


@handles(ops.DIARY_WRITE)
def diary_write(call: Call, request: ops.DiaryWrite) -> ops.Diary:
    with _writing(call, request) as (db, wing):
        entry = diary.write(db, request.agent, request.entry, topic=request.topic, wing=wing, now=time.time())
    return _noting_masks(ops.Diary(entries=[entry]))


@handles(ops.DIARY_READ)
def diary_read(call: Call, request: ops.DiaryRead) -> ops.Diary:
    with _reading(call, request) as (db, wing):
        return ops.Diary(entries=diary.read(db, request.agent, wing, request.limit))


@handles(ops.FACT_SET)
def fact_set(call: Call, request: ops.FactSet) -> ops.Value:
    with _writing(call, request) as (db, wing):
        value = stated.set_value(db, request.key, request.value, wing, time.time())
        _, history = stated.get_value(db, value.key, wing, time.time())
    return _noting_masks(ops.Value(**value.model_dump(), history=history))


@handles(ops.FACT_GET)
def fact_get(call: Call, request: ops.FactGet) -> ops.Value:
    wing = request.wing or call.wing() or wings.GENERAL
    with call.palace.database.reading() as db:
        value, history = stated.get_value(
            db, request.key, wing, _at(request.as_of) if request.as_of else None
        )
    if value is None:
        raise StillroomError(
            f"{storable(request.key)!r} has no value here; `stillroom fact-list --all` shows the keys"
        )
    return ops.Value(**value.model_dump(), history=history)


@handles(ops.FACT_LIST)
def fact_list(call: Call, request: ops.FactList) -> ops.Values:
    with _reading(call, request) as (db, wing):
        return ops.Values(facts=stated.values(db, request.prefix or "", wing, time.time()))


@contextmanager
def _reading(call: Call, request: ops.Scoped) -> Iterator[tuple[sqlite3.Connection, str | None]]:
    wing = request.wing or (None if request.all else call.wing())
    with call.foreground.reading(), call.palace.database.reading() as db:
        yield db, wing


@contextmanager
def _writing(call: Call, request: ops.InWing) -> Iterator[tuple[sqlite3.Connection, str]]:
    with call.palace.database.writing() as db:
        yield db, well_formed(request.wing or wings.assign(db, call.project()))


def _caveats(call: Call, wing: str | None) -> list[str]:
    """Let the graph take in what has just been filed, and return what may make an answer incomplete."""
    deadline = time.monotonic() + _CATCH_UP_S
    while any(step(call.palace) for step in derived.GRAPH_PASSES):
        if time.monotonic() > deadline:
            return ["the graph has not read every drawer yet; `stillroom drain` waits for that"]
    with call.palace.database.reading() as db:
        if (
            wing
            and not wings.exists(db, wing)
            and not facts.select(db, "wing = :wing LIMIT 1", {"wing": wing})
        ):
            return [wings.unknown(wing)]
    return []


def _at(moment: datetime | None) -> float:
    return moment.timestamp() if moment else time.time()


def _noting_masks(result: ResultT) -> ResultT:
    if "[masked:" in result.model_dump_json(exclude={"history"}):
        result.warnings.append("a secret or private text was masked")
    return result
