"""Letting the current decision lead the ones that it replaced, and a file's current text its old text."""

import json
import sqlite3
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.retrieval.candidates import Candidates, Matches
from stillroom_palace.retrieval.signals import Scores

# Each replaced sentence of these drawers, with every later link of its chain.
_CHAINS = """
    WITH RECURSIVE chain (drawer, start, successor) AS (
        SELECT drawer, start, successor FROM supersessions WHERE drawer IN (SELECT value FROM json_each(:drawers))
        UNION SELECT c.drawer, c.start, s.successor FROM chain c JOIN supersessions s ON s.drawer = c.successor
    )
    SELECT * FROM chain UNION ALL SELECT drawer, NULL, successor FROM outdated
    WHERE successor IS NOT NULL AND drawer IN (SELECT value FROM json_each(:drawers))
"""
_LEAD = 0.5
_OUTDATED = 1.0


@dataclass(frozen=True)
class Replacement:
    """Positions in scope."""

    place: int
    # None if the whole drawer was replaced.
    start: int | None
    successor: int


def replacements(db: sqlite3.Connection, matches: Matches, places: NDArray[np.intp]) -> list[Replacement]:
    """Return what replaced these drawers. One from after the time that is asked about has not happened yet."""
    scope, query = matches.scope, matches.query
    if not scope.structured:
        return []
    until = min(query.period.end, query.now) if query.period else query.now
    found = []
    for drawer, start, successor in db.execute(
        _CHAINS, {"drawers": json.dumps(scope.drawers[places].tolist())}
    ):
        both = scope.places(np.array([drawer, successor])).tolist()
        if len(both) == 2 and scope.columns.authored_at[both[1]] <= until:
            found.append(Replacement(both[0], start, both[1]))
    return found


def replaced_spans(spans: Candidates, found: list[Replacement]) -> dict[int, list[int]]:
    """Map each span that holds a replaced sentence to the places of its successors."""
    replaced: dict[int, list[int]] = {}
    for replacement in found:
        for index in spans.holding(replacement.place, replacement.start):
            replaced.setdefault(index, []).append(replacement.successor)
    return replaced


def lead(spans: Candidates, scores: Scores, replaced: dict[int, list[int]]) -> Scores:
    """Lift each successor above what it replaced, even if it shares no word with the query."""
    adjusted = scores.copy()
    # A chain names every later link, so no order is needed. Time would not give one: the user may keep the older.
    for index, successors in replaced.items():
        for successor in successors:
            if len(own := np.flatnonzero(spans.place == successor)):
                best = own[scores[own].argmax()]
                adjusted[best] = max(adjusted[best], scores[index])
    for index, successors in replaced.items():
        # Each link falls a little further than the next, and none by more than twice the lead.
        adjusted[index] -= _LEAD * (2 - 1 / len(set(successors)))
    adjusted -= [_OUTDATED * spans.rows[place]["outdated"] for place in spans.place.tolist()]
    return adjusted - scores
