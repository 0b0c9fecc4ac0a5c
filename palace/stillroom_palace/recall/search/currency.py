"""Letting the current decision lead the ones that it replaced, and a file's current text its old text."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.recall.search import echoes
from stillroom_palace.recall.search.candidates import Candidates
from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.recall.search.signals import Scores

# Each replaced sentence of these drawers, with every later link of its chain.
_CHAINS = """
    WITH RECURSIVE chain (drawer, start, successor) AS (
        SELECT drawer, start, successor FROM supersessions WHERE drawer IN (SELECT value FROM json_each(?))
        UNION SELECT c.drawer, c.start, s.successor FROM chain c JOIN supersessions s ON s.drawer = c.successor
    )
    SELECT drawer, start, c.end, successor FROM chain LEFT JOIN claims c USING (drawer, start)
"""
_OUTDATED_TEXT = """
    SELECT drawer, successor FROM outdated WHERE successor IS NOT NULL AND drawer IN (SELECT value FROM json_each(?))
"""
_LEAD = 0.5
_OUTDATED = 1.0


@dataclass(frozen=True)
class Replacement:
    """Positions in scope."""

    place: int
    # The sentence's bounds. None if the whole drawer was replaced.
    start: int | None
    end: int | None
    successor: int


def replacements(
    db: sqlite3.Connection, scope: Scope, until: float, places: NDArray[np.intp]
) -> list[Replacement]:
    """Return what had replaced these drawers by a time."""
    if not len(places):
        return []
    found = []
    for drawer, start, end, successor in _links(db, scope, places):
        both = scope.places(np.array([drawer, successor])).tolist()
        if len(both) == 2 and scope.columns.authored_at[both[1]] <= until:
            found.append(Replacement(both[0], start, end, both[1]))
    return found


def _links(
    db: sqlite3.Connection, scope: Scope, places: NDArray[np.intp]
) -> Iterator[tuple[int, int | None, int | None, int]]:
    numbers = json.dumps(scope.drawers[places].tolist())
    yield from db.execute(_CHAINS, (numbers,))
    yield from (
        (drawer, None, None, successor) for drawer, successor in db.execute(_OUTDATED_TEXT, (numbers,))
    )
    repeats = defaultdict(list)
    for echo in echoes.among(db, scope, places):
        repeats[echo.of].append(echo)
    for drawer, start, _, successor in db.execute(_CHAINS, (json.dumps([number for number, _ in repeats]),)):
        for echo in repeats.get((drawer, start), ()):
            yield scope.drawers[echo.place], echo.start, echo.end, successor


def cuts(found: list[Replacement]) -> dict[int, frozenset[int]]:
    """Return where each drawer must be cut for its replaced sentences to stand apart from those that hold."""
    bounds: dict[int, frozenset[int]] = defaultdict(frozenset)
    for replacement in found:
        bounds[replacement.place] |= {at for at in (replacement.start, replacement.end) if at}
    return bounds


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
        for successor in () if _is_beside_the_point(spans, index) else successors:
            if len(own := np.flatnonzero(spans.place == successor)):
                best = own[scores[own].argmax()]
                adjusted[best] = max(adjusted[best], scores[index])
    for index, successors in replaced.items():
        # Each link falls a little further than the next, and none by more than twice the lead.
        adjusted[index] -= _LEAD * (2 - 1 / len(set(successors)))
    rows = [spans.rows[place] for place in spans.place.tolist()]
    adjusted -= [_OUTDATED * (row["outdated"] or row["rewound"]) for row in rows]
    return adjusted - scores


def _is_beside_the_point(spans: Candidates, index: int) -> bool:
    """Tell whether the query's words are all elsewhere in this span's drawer."""
    return bool(not spans.held[index] and spans.held[spans.place == spans.place[index]].any())
