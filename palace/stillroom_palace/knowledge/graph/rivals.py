"""Stated facts that cannot both be true: one subject and predicate, with two objects where one is expected."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence

from stillroom_events.operations.graph import Fact
from stillroom_palace.knowledge.graph import entities, facts
from stillroom_palace.knowledge.graph.facts import HOLDS, IN_WING
from stillroom_palace.knowledge.graph.vocabulary import STATED
from stillroom_palace.knowledge.language.phrases import plain, sort_of, values_of
from stillroom_palace.knowledge.language.technologies import SOLE_JOBS

# A subject may well have several objects of one sort with these.
_PLURAL = frozenset(
    "uses used_by depends_on supports knows likes has requires calls reads writes related_to".split()
)
_EVER_REPLACED = (
    f"SELECT DISTINCT predicate FROM facts WHERE origin = '{STATED}' AND superseded_by IS NOT NULL"
)


def among_stated(db: sqlite3.Connection, wing: str | None, at: float) -> tuple[list[list[Fact]], int]:
    """Return the groups of rivals, and the number of stated facts that hold."""
    holding = facts.select(db, f"origin = '{STATED}' AND {IN_WING} AND {HOLDS}", {"wing": wing, "at": at})
    return among(db, holding), len(holding)


def among(db: sqlite3.Connection, holding: Sequence[Fact]) -> list[list[Fact]]:
    """Objects are rivals if they are amounts or tools of one sort, or if the predicate was ever `--replaces`d."""
    stated = [fact for fact in holding if fact.origin == STATED]
    single = {row[0] for row in db.execute(_EVER_REPLACED)} - _PLURAL if len(stated) > 1 else set()
    groups: dict[tuple[str | None, ...], dict[object, Fact]] = defaultdict(dict)
    for fact in stated:
        subject, other = (
            entities.canonical(db, entities.normalise(name)) for name in (fact.subject, fact.object)
        )
        values = values_of(plain(entities.plain_name(other)))
        sort = "any" if fact.predicate in single else sort_of(values)
        if sort and (fact.predicate not in _PLURAL or sort in SOLE_JOBS):
            groups[fact.wing, subject, fact.predicate, sort][values if sort_of(values) else other] = fact
    return [list(group.values()) for group in groups.values() if len(group) > 1]


def described(group: Sequence[Fact]) -> str:
    objects = " and ".join(repr(fact.object[:60]) for fact in group[:4])
    return f"{group[0].subject[:60]} {group[0].predicate} both {objects}"
