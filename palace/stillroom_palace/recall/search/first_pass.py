"""Which drawers are worth reading closely, judged from the indexes alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.catalog import ROLES
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.search.candidates import Matches
from stillroom_palace.recall.search.signals import Scores, best

Places = NDArray[np.intp] | slice

# Below this cosine, two texts have nothing to do with each other.
RELATED = 0.2
_DAY_S = 86400


def scores(matches: Matches) -> Scores:
    """Estimate every drawer's score without reading it. Drawers with no tie to the query get minus infinity."""
    words, everywhere = matches.words, slice(None)
    before, after = matches.scope.neighbours
    direct = (words.held != 0) | (matches.meaning.known & (matches.meaning.cosine >= RELATED))
    timely = timeliness(matches, everywhere)
    found = (
        10 * matches.strength
        + 2 * at(matches.strength, before)
        + 1 * at(matches.strength, after)
        + 2 * answers(matches, everywhere)
        + 1 * words.session_bm25
        + 3 * matches.tasks.peak
        + 2 * matches.tasks.outcome
        + 1 * _prior(matches)
        + 3 * timely
    )
    matching = np.flatnonzero(words.held)
    found[matching] += 10 * exactness(matches, words.held[matching])
    beside = matches.scope.is_dialogue & (at(direct, before) | at(direct, after))
    came_of_it = matches.tasks.closes & (matches.tasks.asked != 0)
    return np.where(direct | beside | came_of_it | (timely == 1), found, -np.inf)


def best_tool_text(matches: Matches, count: int) -> NDArray[np.intp]:
    """Tool text has no vector, so any talk on the topic would crowd it out of a shared list."""
    words, scope, tasks = matches.words, matches.scope, matches.tasks
    held = words.held | at(words.held, scope.calls)
    places = np.flatnonzero(~scope.is_dialogue & (held != 0))
    found = (
        8 * matches.strength[places]
        + 7.5 * words.coverage(held[places] | tasks.asked[places])
        + 5 * words.coverage(held[places]) * tasks.peak[places]
        + 4.5 * at(matches.strength, scope.neighbours[0][places])
        + 2.5 * _prior(matches)[places]
        - 0.6 * np.log1p(scope.columns.part[places])
    )
    return places[best(found, count)]


def at(values: NDArray[np.generic], places: NDArray[np.intp]) -> Any:
    return values[places] * (places >= 0)


def answers(matches: Matches, places: Places) -> Scores:
    before = matches.scope.neighbours[0][places]
    return np.asarray(at(matches.strength, before) * matches.scope.columns.asks[before])


def exactness(matches: Matches, held: NDArray[np.int64]) -> Scores:
    rarity = matches.words.rarity
    found = (held == (1 << len(rarity)) - 1) * max(rarity.values(), default=0) ** 2
    for bit, term in enumerate(rarity):
        if term in matches.query.identifiers:
            found = found + (held >> bit & 1) * 0.6 * rarity[term] ** 4
    return np.asarray(np.minimum(found, 1))


def timeliness(matches: Matches, places: Places) -> Scores:
    times, named = matches.scope.columns.authored_at[places], matches.query.period
    if named is None:
        return np.zeros(len(times))
    # People misremember dates by a little, and tell of things some days after they happen.
    early, late = np.maximum(named.start - times, 0) / _DAY_S, np.maximum(times - named.end, 0) / _DAY_S
    return np.where(early + late > 0, 0.75 * np.exp(-early / 2 - late / 7), 1.0)


def _prior(matches: Matches) -> Scores:
    columns, weights = matches.scope.columns, matches.weights.stages["kind"]
    by_kind = np.array([weights.get(kind.value, 0.0) for kind in Kind])
    return np.asarray(by_kind[columns.kind] + weights["user"] * (columns.role == ROLES["user"]))
