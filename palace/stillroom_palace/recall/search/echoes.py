"""Sentences that repeat a decision which was later replaced. An assistant nearly always does so in its reply."""

import json
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.phrases import names_in
from stillroom_palace.knowledge.language.sentences import sentences
from stillroom_palace.knowledge.language.technologies import JOBS
from stillroom_palace.model import terms
from stillroom_palace.recall.search import spans
from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.store.queries import changes, record

_JOINT = re.compile(r",? and |[,;] ")


@dataclass(frozen=True)
class Echo:
    place: int
    start: int
    end: int
    # The replaced sentence, as its drawer's number and its start there.
    of: tuple[int, int]


@dataclass(frozen=True)
class _Statement:
    start: int
    end: int
    terms: frozenset[str]
    names: frozenset[str]

    def names_any(self, values: frozenset[str]) -> bool:
        return any(value in self.names or self.names.issuperset(value.split()) for value in values)


def among(db: sqlite3.Connection, scope: Scope, places: NDArray[np.intp]) -> list[Echo]:
    """They are found at search time, so that the order in which things were filed cannot matter."""
    spoken = places[scope.is_dialogue[places]]
    numbers = scope.drawers[spoken].tolist()
    # In the order of the changes, so that an echo goes with the first one after it.
    if not (replaced := changes.replaced_near(db, numbers)):
        return []
    by_number = {row["id"]: row["text"] for row in record.numbered(db, numbers)}
    texts = {place: by_number.get(scope.drawers[place], "") for place in spoken.tolist()}
    held = {
        place: frozenset[str]().union(*(span.terms for span in spans.of(text, dialogue=True)))
        for place, text in texts.items()
    }
    answered = {
        place: scope.drawers[before] for place in texts if (before := scope.neighbours[0][place]) >= 0
    }
    statements = cache(_statements)
    found: dict[tuple[int, int], Echo] = {}
    for row in replaced:
        old = Claim.unpacked(row["claim"])
        new = frozenset[str]().union(
            *(Claim.unpacked(later).chosen for later in json.loads(row["later_claims"]))
        )
        for place in _before_the_change(scope, spoken, row["drawer"], row["successor"]):
            # Only a reply need not say what the choice is for.
            is_reply = answered.get(place) == row["drawer"]
            if not (is_reply or (old.matter and old.matter <= held[place])):
                continue
            for said in statements(texts[place]):
                if (
                    (is_reply or old.matter <= said.terms)
                    and said.names_any(old.chosen)
                    and not said.names_any(new)
                ):
                    echo = Echo(place, said.start, said.end, (row["drawer"], row["start"]))
                    found.setdefault((place, said.start), echo)
    return list(found.values())


def _before_the_change(scope: Scope, places: NDArray[np.intp], replaced: int, successor: int) -> list[int]:
    if not len(change := scope.places(np.array([successor]))):
        return []
    wings, times = scope.columns.wing, scope.columns.authored_at
    earlier = (wings[places] == wings[change]) & (times[places] < times[change])
    return list(places[earlier & (scope.drawers[places] != replaced)].tolist())


def _statements(text: str) -> list[_Statement]:
    return [
        _Statement(start, end, terms.terms(text[start:end]), names_in(text[start:end]))
        for start, end in _bounds(text)
    ]


def _bounds(text: str) -> Iterator[tuple[int, int]]:
    """Yield the sentences. "SQLite for bookings and Celery for jobs" is two, as either half may still hold."""
    for sentence in sentences(text, 0, len(text)):
        joints = list(_JOINT.finditer(text, sentence.start, sentence.end))
        starts = [sentence.start, *(joint.end() for joint in joints)]
        ends = [*(joint.start() for joint in joints), sentence.end]
        with_a_tool = [
            n for n, start in enumerate(starts) if not names_in(text[start : ends[n]]).isdisjoint(JOBS)
        ]
        for first, after in pairwise([0, *with_a_tool[1:], len(starts)]):
            yield starts[first], ends[after - 1]
