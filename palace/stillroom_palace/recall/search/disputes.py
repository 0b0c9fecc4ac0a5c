"""Keeping both sides of an open conflict together, so that a reader never takes one side for settled."""

import json
import sqlite3

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.recall.search.candidates import Candidates, Matches
from stillroom_palace.recall.search.signals import Scores

_OPEN = """
    SELECT earlier, earlier_start, later, later_start FROM conflicts
    WHERE earlier IN (SELECT value FROM json_each(:drawers)) OR later IN (SELECT value FROM json_each(:drawers))
"""
_JUST_BEHIND = 0.001

# A sentence, as its drawer's position in scope and its start there.
Side = tuple[int, int]


def around(db: sqlite3.Connection, matches: Matches, places: NDArray[np.intp]) -> list[tuple[Side, Side]]:
    scope, found = matches.scope, []
    wanted = {"drawers": json.dumps(scope.drawers[places].tolist())}
    for earlier, earlier_start, later, later_start in db.execute(_OPEN, wanted):
        if len(both := scope.places(np.array([earlier, later])).tolist()) == 2:
            found.append(((both[0], earlier_start), (both[1], later_start)))
    return found


def as_spans(spans: Candidates, found: list[tuple[Side, Side]]) -> list[list[int]]:
    return [[index for side in sides for index in spans.holding(*side)] for sides in found]


def together(scores: Scores, disputed: list[list[int]]) -> Scores:
    """Lift the weaker side to just behind the stronger, even if it shares no word with the query."""
    adjusted = scores.copy()
    for sides in filter(None, disputed):
        adjusted[sides] = np.maximum(adjusted[sides], scores[sides].max() - _JUST_BEHIND)
    return adjusted - scores
