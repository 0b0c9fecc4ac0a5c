"""Ranking. A span's score is the sum of these stages, and `--explain` shows each one's part.

Scores are on the scale of log odds: one point more makes a span about e times as likely to be the answer.
docs/search.md says how the weights were fitted, and docs/benchmarks.md what each stage is worth.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.catalog import ROLES
from stillroom_palace.index.embedding import unit
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.search.candidates import Candidates, Matches
from stillroom_palace.recall.search.decay import freshness
from stillroom_palace.recall.search.signals import Scores, best, relative

Places = NDArray[np.intp] | slice

# Below this cosine, two texts have nothing to do with each other.
RELATED = 0.2
_DAY_S = 86400
_KIND_PRIOR = {
    Kind.NOTE: 0.5,
    Kind.FILE: -0.6,
    Kind.OUTPUT: -0.9,
    Kind.ERROR: -0.9,
    Kind.EDIT: -1.2,
    Kind.THINKING: -2.6,
    Kind.DELEGATION: -2.6,
    Kind.CALL: -2.4,
    Kind.READ: -2.7,
    Kind.TODO: -3.0,
    Kind.RECEIPT: -3.0,
}
_PRIORS = np.array([_KIND_PRIOR.get(kind, 0.0) for kind in Kind])
_USER_PRIOR = 0.3


def meaning(spans: Candidates) -> Scores:
    """The span is about what the query is about."""
    return 4.0 * (spans.cosine - spans.matches.meaning.typical)


def alignment(spans: Candidates) -> Scores:
    """Each word of the query has a counterpart in the span."""
    # Drawn towards what unrelated text gets, in case nearly all candidates match.
    typical = (spans.alignment.sum() + 0.25 * 20) / (spans.embedded.sum() + 20)
    return np.where(spans.embedded, 9.0 * (spans.alignment - typical), 0)


def keywords(spans: Candidates) -> Scores:
    """It holds the query's rare words. In dialogue without a vector, they stand in for the stages above."""
    share = spans.mass / max(spans.matches.words.mass.max(), 1e-9)
    without_vector = np.where(spans.matches.scope.is_dialogue[spans.place], 3.0, 1.5)
    return np.asarray(share * np.where(spans.embedded, 0.5, without_vector))


def tool_text(spans: Candidates) -> Scores:
    """Tool text has no vector, so a rare word counts for more, as do the words of the call that it follows."""
    matches, words = spans.matches, spans.matches.words
    # Where nothing has a vector, dialogue is no better off.
    if not matches.meaning.known.any():
        return np.zeros(len(spans))
    rarest = np.zeros(len(spans))
    for bit, rarity in enumerate(words.rarity.values()):
        rarest = np.maximum(rarest, (spans.held >> bit & 1) * rarity)
    sessions, before = matches.scope.columns.session, spans.place - 1
    held_before = _at(words.held, before) * (sessions[before] == sessions[spans.place])
    mass = spans.mass + 2 * words.mass_of(held_before & ~words.held[spans.place])
    wants_none = ~(matches.scope.columns.wants_vector | matches.scope.is_dialogue)[spans.place]
    return np.asarray(wants_none * (1.5 * rarest + 1.1 * mass / max(words.mass.max(), 1e-9)))


def exact(spans: Candidates) -> Scores:
    """It holds a rare identifier just as it was typed, or every word of a query with a rare one."""
    return 10.0 * _exactness(spans.matches, spans.held)


def exchange(spans: Candidates) -> Scores:
    """The turns around it match: a reply often lacks the words of its question."""
    matches, (before, after) = spans.matches, spans.matches.scope.neighbours
    around = [_at(matches.words.held, places[spans.place]) for places in (before, after)]
    together = relative(matches.words.mass_of(matches.words.held[spans.place] | around[0] | around[1]))
    return np.asarray(1.2 * together + 3.0 * _answers(matches, spans.place) + 0.3 * _best_nearby(spans))


def session(spans: Candidates) -> Scores:
    """Its session as a whole matches."""
    matches, sessions = spans.matches, spans.matches.scope.columns.session[spans.place]
    peak = np.zeros(sessions.max() + 1)
    np.maximum.at(peak, sessions, matches.strength[spans.place])
    everyone, found = matches.scope.columns.session, matches.meaning
    mean = np.bincount(everyone, found.cosine - found.typical) / (np.bincount(everyone, found.known) + 2)
    return np.asarray(
        0.6 * matches.words.session_bm25[spans.place] + 2.5 * peak[sessions] + 6.0 * mean[sessions]
    )


def theme(spans: Candidates) -> Scores:
    """It resembles the best matches, and is not the kind of text that resembles everything in the scope."""
    matches, part = spans.matches, np.zeros(len(spans))
    known, ids = matches.meaning.known, matches.scope.columns.vector
    compared = np.flatnonzero(known)
    # A few vectors show no theme.
    if len(compared) >= 50:
        leaders = unit(matches.matrix.mean(ids[compared[best(matches.strength[compared], 5)]]))
        usual = matches.matrix.mean(ids[compared[:: len(compared) // 300 + 1]])
        direction, rated = 2.0 * leaders - 3.0 * usual, known[spans.place]
        part[rated] = matches.matrix.cosines(ids[spans.place[rated]], direction) - usual @ direction
    return part


def kind(spans: Candidates) -> Scores:
    """Dialogue answers more often than tool text does."""
    return _prior(spans.matches, spans.place)


def focus(spans: Candidates) -> Scores:
    """Short texts, and the openings of long ones, state the point; the rest elaborates."""
    columns = spans.matches.scope.columns
    part, chars = columns.part[spans.place], columns.chars[spans.place]
    return np.asarray(-0.5 * np.log1p(part) - 0.25 * np.log(chars / 200 + 0.1))


def period(spans: Candidates) -> Scores:
    """It was said in the period that the query names."""
    return 3.5 * _timeliness(spans.matches, spans.place)


def decay(spans: Candidates) -> Scores:
    """It is recent, recently used or pinned. This settles close calls, and never hides a clear match."""
    columns, now = spans.matches.scope.columns, spans.matches.query.now
    kinds, times = columns.kind[spans.place], columns.authored_at[spans.place]
    return 0.5 * freshness(kinds, spans.is_decision, times, spans.used_at, spans.pinned, now)


def feedback(spans: Candidates) -> Scores:
    """The user rated it."""
    return np.asarray(np.where(spans.rating > 0, 1.5, 3.0) * spans.rating)


STAGES: tuple[Callable[[Candidates], Scores], ...] = (
    meaning,
    alignment,
    keywords,
    tool_text,
    exact,
    exchange,
    session,
    theme,
    kind,
    focus,
    period,
    decay,
    feedback,
)


def part_of(stage: Callable[[Candidates], Scores], spans: Candidates) -> Scores:
    if stage.__name__ not in spans.parts:
        spans.parts[stage.__name__] = stage(spans)
    return spans.parts[stage.__name__]


def first_pass(matches: Matches) -> Scores:
    """Estimate every drawer's score without reading it. Drawers with no tie to the query get minus infinity."""
    words, everywhere = matches.words, slice(None)
    before, after = matches.scope.neighbours
    direct = (words.held != 0) | (matches.meaning.known & (matches.meaning.cosine >= RELATED))
    timeliness = _timeliness(matches, everywhere)
    scores = (
        10 * matches.strength
        + 2 * _at(matches.strength, before)
        + 1 * _at(matches.strength, after)
        + 2 * _answers(matches, everywhere)
        + 1 * words.session_bm25
        + 0.5 * _prior(matches, everywhere)
        + 3 * timeliness
    )
    matching = np.flatnonzero(words.held)
    scores[matching] += 10 * _exactness(matches, words.held[matching])
    beside = matches.scope.is_dialogue & (_at(direct, before) | _at(direct, after))
    return np.where(direct | beside | (timeliness == 1), scores, -np.inf)


def _at(values: NDArray[np.generic], places: NDArray[np.intp]) -> Any:
    return values[places] * (places >= 0)


def _answers(matches: Matches, places: Places) -> Scores:
    before = matches.scope.neighbours[0][places]
    return np.asarray(_at(matches.strength, before) * matches.scope.columns.asks[before])


def _best_nearby(spans: Candidates) -> Scores:
    """Return the best match among other entries of the same session, fading with their distance."""
    places, firsts, owners = np.unique(spans.place, return_index=True, return_inverse=True)
    own = np.zeros(len(places))
    np.maximum.at(own, owners, sum(part_of(stage, spans) for stage in (meaning, alignment, keywords)))
    sessions, entries = spans.matches.scope.columns.session[places], spans.entry[firsts]
    related = (sessions[:, None] == sessions) & (entries[:, None] != entries)
    return np.asarray((related * own * np.exp(-np.abs(places[:, None] - places) / 6)).max(axis=1)[owners])


def _prior(matches: Matches, places: Places) -> Scores:
    columns = matches.scope.columns
    return np.asarray(_PRIORS[columns.kind[places]] + _USER_PRIOR * (columns.role[places] == ROLES["user"]))


def _exactness(matches: Matches, held: NDArray[np.int64]) -> Scores:
    rarity = matches.words.rarity
    found = (held == (1 << len(rarity)) - 1) * max(rarity.values(), default=0) ** 2
    for bit, term in enumerate(rarity):
        if term in matches.query.identifiers:
            found = found + (held >> bit & 1) * 0.6 * rarity[term] ** 4
    return np.asarray(np.minimum(found, 1))


def _timeliness(matches: Matches, places: Places) -> Scores:
    times, named = matches.scope.columns.authored_at[places], matches.query.period
    if named is None:
        return np.zeros(len(times))
    # People misremember dates by a little, and tell of things some days after they happen.
    early, late = np.maximum(named.start - times, 0) / _DAY_S, np.maximum(times - named.end, 0) / _DAY_S
    return np.where(early + late > 0, 0.75 * np.exp(-early / 2 - late / 7), 1.0)
