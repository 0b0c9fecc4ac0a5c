"""Sentences that repeat a decision which was later replaced. An assistant nearly always does so in its reply."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stillroom_palace import terms
from stillroom_palace.curation.claims import Claim
from stillroom_palace.curation.phrases import values_named
from stillroom_palace.curation.sentences import sentences
from stillroom_palace.curation.technologies import JOBS
from stillroom_palace.retrieval import spans
from stillroom_palace.retrieval.scope import Scope

_REPLACED = """
    SELECT s.drawer, s.start, s.successor, c.claim,
           (SELECT json_group_array(claim) FROM claims WHERE drawer = s.successor) AS later_claims
    FROM supersessions s JOIN claims c USING (drawer, start)
    WHERE c.wing IN (SELECT e.wing FROM json_each(?) JOIN drawers d ON d.id = value JOIN entries e ON e.id = d.entry)
"""
_JOINT = re.compile(r",? and |[,;] ")
_TOOLS = frozenset(JOBS)
_TEXTS = "SELECT id, text FROM drawers WHERE id IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Echo:
    place: int
    start: int
    end: int
    # The replaced sentence, as its drawer's number and its start there.
    of: tuple[int, int]


def among(db: sqlite3.Connection, scope: Scope, places: NDArray[np.intp]) -> list[Echo]:
    """They are found at search time, so that the order in which things were filed cannot matter."""
    spoken = places[scope.is_dialogue[places]]
    numbers = json.dumps(scope.drawers[spoken].tolist())
    if not (replaced := db.execute(_REPLACED, (numbers,)).fetchall()):
        return []
    texts = dict(db.execute(_TEXTS, (numbers,)).fetchall())
    held = {
        place: frozenset[str]().union(*(span.terms for span in spans.of(texts[number], dialogue=True)))
        for place, number in zip(spoken.tolist(), scope.drawers[spoken].tolist(), strict=True)
        if number in texts
    }
    replies = defaultdict(list)
    for place in held:
        if (before := scope.neighbours[0][place]) >= 0:
            replies[scope.drawers[before]].append(place)
    found = []
    for row in replaced:
        claim = Claim.unpacked(row["claim"])
        about_it = [place for place in held if claim.matter and claim.matter <= held[place]]
        for place in {*replies[row["drawer"]], *_before_the_change(scope, about_it, row["successor"])}:
            if (number := scope.drawers[place]) != row["drawer"]:
                is_reply = place in replies[row["drawer"]]
                repeats = _repeating(texts[number], claim, row["later_claims"], is_reply=is_reply)
                found += [Echo(place, *bounds, (row["drawer"], row["start"])) for bounds in repeats]
    return found


def _before_the_change(scope: Scope, places: list[int], successor: int) -> list[int]:
    if not places or not len(change := scope.places(np.array([successor]))):
        return []
    wings, times = scope.columns.wing, scope.columns.authored_at
    return [place for place in places if wings[place] == wings[change[0]] and times[place] < times[change[0]]]


def _repeating(text: str, claim: Claim, later_claims: str, *, is_reply: bool) -> Iterator[tuple[int, int]]:
    """Yield the sentences that name the old choice and not the new. Only a reply need not say what for."""
    new = frozenset[str]().union(*(Claim.unpacked(later).chosen for later in json.loads(later_claims)))
    for start, end in _statements(text):
        if is_reply or claim.matter <= terms.terms(text[start:end]):
            named = values_named(text[start:end], claim.chosen | new)
            if named and named.isdisjoint(new):
                yield start, end


def _statements(text: str) -> Iterator[tuple[int, int]]:
    """Yield the sentences. "SQLite for bookings and Celery for jobs" is two, as either half may still hold."""
    for sentence in sentences(text, 0, len(text)):
        start = sentence.start
        for joint in _JOINT.finditer(text, start, sentence.end):
            if all(
                values_named(half, _TOOLS)
                for half in (text[start : joint.start()], text[joint.end() : sentence.end])
            ):
                yield start, joint.start()
                start = joint.end()
        yield start, sentence.end
