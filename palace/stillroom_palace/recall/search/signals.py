"""The first pass: how well every drawer in scope matches, from the indexes alone."""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.embedding import Embedding, Vectors
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search.query import Query
from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.store import keywords

Scores = NDArray[np.floating]

# Up to this many vectors an exact scan is quick enough, and Chroma's graph can miss whole tight clusters.
EXACT_SCAN = 200_000
_FROM_INDEX = 400
_SAMPLE = 500
_CLOSE_CALLS_FROM, _SHARPENED = 5000, 32
_STRIDE = 16
_K1, _B = 1.2, 0.75
# Passages are short, so their length says less than a whole document's.
_PASSAGE_B = 0.3
_TOOL_TEXT_SHARE = 0.2
# A small scope's mean cosine is mostly its matches, so it is drawn towards that of unrelated text.
_UNRELATED_COSINE, _PRIOR_WEIGHT = 0.08, 20


@dataclass(frozen=True)
class Words:
    """Keyword matches. Rarity counts within the scope, since a project's name says nothing inside it."""

    weights: dict[str, float]
    rarity: dict[str, float]
    # Bit n is set where a drawer holds the nth term.
    held: NDArray[np.int64]
    mass: Scores
    bm25: Scores
    session_bm25: Scores
    # The terms that no drawer holds, and the number of drawers, before any narrowing.
    unheard: frozenset[str]
    searched: int

    @classmethod
    def match(cls, db: sqlite3.Connection, scope: Scope, query: Query) -> "Words":
        columns, size = scope.columns, len(scope)
        share = np.where(scope.is_dialogue, 1, _TOOL_TEXT_SHARE)
        lengths = np.bincount(columns.session, columns.chars * share)
        sessions = int(np.count_nonzero(lengths))
        damping = _K1 * (1 - _B + _B * lengths * sessions / lengths.sum())
        held, mass, by_session = np.zeros(size, np.int64), np.zeros(size), np.zeros(len(lengths))
        weights, rarity, unheard = {}, {}, set()
        for bit, (term, term_share) in enumerate(query.terms.items()):
            holders = keywords.holders(db, term)
            for name in query.other_names.get(term, ()):
                holders = np.union1d(holders, keywords.holders(db, *name))
            places = scope.places(holders)
            if not len(places):
                unheard.add(term)
            weights[term] = term_share * idf(len(places), size)
            rarity[term] = min(idf(len(places), size) / idf(1, size), 1)
            held[places] |= 1 << bit
            mass[places] += weights[term]
            counts = np.bincount(columns.session[places], share[places], len(lengths))
            by_session += (
                term_share * idf(int(np.count_nonzero(counts)), sessions) * counts / (counts + damping)
            )
        bm25 = mass / (1 - _PASSAGE_B + _PASSAGE_B * columns.chars / columns.chars.mean())
        session_bm25 = relative(by_session)[columns.session]
        return cls(weights, rarity, held, mass, relative(bm25), session_bm25, frozenset(unheard), size)

    def mass_of(self, held: NDArray[np.int64]) -> Scores:
        bits = held[:, None] >> np.arange(len(self.weights)) & 1
        return np.asarray(bits @ np.array(list(self.weights.values())), float)

    def among(self, held: NDArray[np.int64]) -> set[str]:
        """Return the terms that any of these hold."""
        together = int(np.bitwise_or.reduce(held))
        return {term for bit, term in enumerate(self.weights) if together >> bit & 1}

    def coverage(self, held: NDArray[np.int64]) -> Scores:
        return self.mass_of(held) / self.whole

    @property
    def whole(self) -> float:
        return max(sum(self.weights.values()), 1e-9)


@dataclass(frozen=True)
class Meaning:
    """Cosines with the query. A drawer without one counts as typical."""

    embedding: Embedding | None
    known: NDArray[np.bool_]
    cosine: Scores
    typical: float
    # How far its session's cosines lie above that, and an even sample of the vectors. Both are of the whole scope.
    session_mean: Scores
    sample: NDArray[np.int32]

    @classmethod
    def match(
        cls, palace: Palace, scope: Scope, embedding: Embedding | None, words: Callable[[], Words]
    ) -> "Meaning":
        """`words` waits for the keyword matches, which only the very widest scopes need."""
        ids, cosine = scope.columns.vector, np.zeros(len(scope))
        places = np.flatnonzero((ids > 0) & (ids <= palace.matrix.last_id))
        known = np.zeros(len(scope), np.bool_)
        if embedding is None or not len(places):
            return cls(embedding, known, cosine, 0, cosine, ids[:0])
        sample = places[:: len(places) // _SAMPLE + 1]
        sessions = scope.columns.session
        embedded = np.bincount(sessions[places], minlength=sessions.max() + 1)
        if len(places) > EXACT_SCAN:
            places = np.union1d(_shortlist(palace, ids, places, embedding.vector, words()), sample)
        found = palace.matrix.cosines(ids[places], embedding.vector)
        known[places], cosine[places] = True, found
        if len(places) > _CLOSE_CALLS_FROM:
            _sharpen(palace, cosine, ids, places[best(found, _SHARPENED)], embedding.vector)
        typical = (cosine[sample].sum() + _UNRELATED_COSINE * _PRIOR_WEIGHT) / (len(sample) + _PRIOR_WEIGHT)
        cosine[~known] = typical
        by_session = np.bincount(sessions, cosine - typical) / (embedded + 2)
        return cls(embedding, known, cosine, typical, by_session[sessions], ids[sample])


def _sharpen(
    palace: Palace, cosine: Scores, ids: NDArray[np.int32], leaders: NDArray[np.intp], vector: Vectors
) -> None:
    """Replace the leaders' cosines with full-precision ones: among many vectors, rounding would reorder them."""
    query = "SELECT id, vector FROM vectors WHERE id IN (SELECT value FROM json_each(?))"
    with palace.database.reading() as db:
        stored = dict(db.execute(query, (json.dumps(ids[leaders].tolist()),)).fetchall())
    for place in leaders:
        if (exact := stored.get(ids[place])) is not None:
            cosine[place] = np.frombuffer(exact, np.float32) @ vector


def _shortlist(
    palace: Palace, ids: NDArray[np.int32], places: NDArray[np.intp], vector: Vectors, words: Words
) -> NDArray[np.intp]:
    """Narrow a wide scope to Chroma's nearest, the vectors that it lacks yet, and the best keyword matches."""
    indexed = palace.index.last_id
    nearest = palace.index.nearest(vector, _FROM_INDEX)
    if nearest is None:
        return places
    chosen = np.arange(palace.matrix.last_id + 1) > indexed
    chosen[[number for number in nearest if number < len(chosen)]] = True
    return np.union1d(places[chosen[ids[places]]], places[best(words.bm25[places], _FROM_INDEX)])


def idf(holders: int, size: int) -> float:
    return float(np.log1p((size - holders + 0.5) / (holders + 0.5)))


def relative(scores: Scores) -> Scores:
    return scores / max(float(scores.max(initial=0)), 1e-9)


def best(scores: Scores, count: int) -> NDArray[np.intp]:
    """Return the positions of the highest scores, best first. Of equals, the newer leads."""
    top = np.arange(len(scores))
    if len(scores) > count * _STRIDE**2 > 0:
        # The best of a sample are no better than the best of all, which rules out most scores in one pass.
        top = np.flatnonzero(scores >= np.partition(scores[::_STRIDE], -count)[-count])
    if count < len(top):
        top = top[np.argpartition(-scores[top], count)[:count]]
    return top[np.lexsort((-top, -scores[top]))]
