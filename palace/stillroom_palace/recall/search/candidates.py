"""The second pass: the best drawers, read closely, span by span."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.embedding import Embedding, unit, unpack_positions, unpack_signs
from stillroom_palace.index.matrix import Matrix
from stillroom_palace.knowledge.calls import tool_uses
from stillroom_palace.model import terms
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.search import spans, wording
from stillroom_palace.recall.search.query import Query
from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.recall.search.signals import Meaning, Scores, Words
from stillroom_palace.recall.search.tasks import Tasks
from stillroom_palace.recall.search.weights import Weights
from stillroom_palace.store import drawers

_PIECES = "SELECT id, positions, signs FROM vectors WHERE id IN (SELECT value FROM json_each(?))"
_STANDING = """
    SELECT value, coalesce(s.used_at, 0), coalesce(s.rating, 0), coalesce(s.pinned, 0),
           coalesce(a.category IN ('decision', 'architecture'), 0)
    FROM json_each(?) LEFT JOIN standing s ON s.drawer = value LEFT JOIN appraisals a ON a.drawer = value
"""
# A sum of sign vectors is noisier than the sentence vector that it stands for, which shrinks its cosines.
_SIGN_SHRINKAGE = 0.9
# About how much closer than typical a text is when it holds every word of the query.
_ALL_WORDS_COSINE = 0.7
# About the cosine of two words that mean the same. Beyond it, one word spelt alike would outweigh several that fit.
_CLOSE_WORD = 0.55


@dataclass(frozen=True)
class Matches:
    """What the first pass found."""

    query: Query
    scope: Scope
    words: Words
    meaning: Meaning
    matrix: Matrix
    weights: Weights

    @cached_property
    def cosine(self) -> Scores:
        """Each drawer's cosine, guessed from its words while it waits for a vector among others that have one."""
        columns, words = self.scope.columns, self.words
        waiting = columns.wants_vector & (columns.vector == 0) & self.meaning.known.any()
        coverage = words.mass / words.whole
        return np.asarray(self.meaning.cosine + waiting * _ALL_WORDS_COSINE * coverage)

    @cached_property
    def strength(self) -> Scores:
        """Each drawer's own match, for its neighbours and its session to borrow."""
        closeness = np.maximum(self.cosine - self.meaning.typical, 0)
        return np.asarray(0.35 * self.words.bm25 + closeness)

    @cached_property
    def tasks(self) -> Tasks:
        return Tasks.match(self.scope, self.words.held, self.strength)


class Candidates:
    """Arrays with one element a span. `place` is the position in scope of each span's drawer."""

    def __init__(
        self,
        db: sqlite3.Connection,
        matches: Matches,
        places: NDArray[np.intp],
        cuts: Mapping[int, Collection[int]],
    ) -> None:
        self.matches, scope = matches, matches.scope
        found = drawers.by_number(db, scope.drawers[places])
        self.rows = {
            place: found[scope.drawers[place]] for place in places.tolist() if scope.drawers[place] in found
        }
        self._by_drawer = {
            place: spans.cut(
                row["text"],
                spans.of(row["text"], dialogue=bool(scope.is_dialogue[place])),
                cuts.get(place, ()),
            )
            for place, row in self.rows.items()
        }
        self.spans = [span for own in self._by_drawer.values() for span in own]
        self.place = np.array([place for place, own in self._by_drawer.items() for _ in own], np.intp)
        self.entry = np.array([self.rows[place]["entry"] for place in self.place.tolist()], np.int64)
        standing = {row[0]: row[1:] for row in db.execute(_STANDING, (json.dumps(list(found)),))}
        by_span = [standing[number] for number in scope.drawers[self.place].tolist()]
        self.used_at, self.rating, self.pinned, self.is_decision = np.array(by_span, float).reshape(-1, 4).T
        bits = {term: 1 << bit for bit, term in enumerate(matches.words.weights)}
        wanted = frozenset(bits)
        self.held = np.array(
            [sum(bits[term] for term in span.terms & wanted) for span in self.spans], np.int64
        )
        for term, names in matches.query.other_names.items():
            self.held[[any(name <= span.terms for name in names) for span in self.spans]] |= bits[term]
        calls = {place: _call_terms(db, row) & wanted for place, row in self.rows.items()}
        # The query's words in the call that a span is the result of. The outline only guesses among parallel calls.
        self.held_by_call = np.array(
            [sum(map(bits.__getitem__, calls[p])) for p in self.place.tolist()], np.int64
        )
        self.mass = matches.words.mass_of(self.held)
        self.coverage: Scores = self.mass / matches.words.whole

        self.embedded = np.zeros(len(self.spans), np.bool_)
        self.cosine = matches.cosine[self.place]
        # How closely each of the query's words is echoed by some word of the span.
        self.alignment = np.zeros(len(self.spans))
        # The same where no word counts for more than a close one, in the span and in its whole drawer.
        self.breadth, self.drawer_breadth = np.zeros((2, len(self.spans)))
        # By each of the query's words: how closely each span echoes it, and into how many pieces the model cuts it.
        self.echoes: dict[str, Scores] = {}
        self.pieces: dict[str, int] = {}
        if (embedding := matches.meaning.embedding) and len(embedding.pieces):
            self._compare_pieces(db, embedding)

    def __len__(self) -> int:
        return len(self.spans)

    def text(self, index: int) -> str:
        span = self.spans[index]
        return str(self.rows[int(self.place[index])]["text"][span.start : span.end])

    @cached_property
    def side_by_side(self) -> Scores:
        """The share of the query's neighbouring words that are neighbours in the span too."""
        asked, found = wording.pairs(self.matches.query.embedded_text), np.zeros(len(self))
        for index in np.flatnonzero(self.held & (self.held - 1)).tolist():
            if any(pair <= self.spans[index].terms for pair in asked):
                found[index] = len(asked & wording.pairs(self.text(index))) / len(asked)
        return found

    def holding(self, place: int, start: int | None) -> list[int]:
        """Return the span in which a drawer's sentence starts, or with None all the drawer's spans."""
        own = np.flatnonzero(self.place == place).tolist()
        return [i for i in own if start is None or self.spans[i].start <= start < self.spans[i].end]

    def _compare_pieces(self, db: sqlite3.Connection, embedding: Embedding) -> None:
        ids = self.matches.scope.columns.vector
        stored = {row["id"]: row for row in db.execute(_PIECES, (json.dumps(ids[list(self.rows)].tolist()),))}
        owners, signs, first = [], [], 0
        for place, own in self._by_drawer.items():
            if row := stored.get(ids[place]):
                ends = [span.end for span in own[:-1]]
                owners.append(first + np.searchsorted(ends, unpack_positions(row["positions"]), side="right"))
                signs.append(row["signs"])
            first += len(own)
        if not any(signs):
            return
        pieces = unpack_signs(b"".join(signs), embedding.pieces.shape[1])
        indexes, starts = np.unique(np.concatenate(owners), return_index=True)
        self.embedded[indexes] = True
        echoes = np.maximum.reduceat(pieces @ embedding.pieces.T, starts)
        for word, inside in _words_in_pieces(self.matches.query, embedding):
            term = next((terms.expand(token)[0] for token in terms.tokens(word)), "")
            if inside.any() and term in self.matches.words.weights:
                self.echoes[term], self.pieces[term] = np.zeros(len(self)), int(inside.sum())
                self.echoes[term][indexes] = echoes[:, inside].mean(axis=1)
        weights, close = self._piece_weights(embedding), np.minimum(echoes, _CLOSE_WORD)
        self.alignment[indexes], self.breadth[indexes] = echoes @ weights, close @ weights
        opens = np.diff(self.place[indexes], prepend=-1) != 0
        by_drawer = np.maximum.reduceat(close, np.flatnonzero(opens)) @ weights
        self.drawer_breadth[indexes] = by_drawer[np.cumsum(opens) - 1]
        if len(embedding.vector) == pieces.shape[1]:
            # A drawer of one span has an exact cosine already.
            shared = np.flatnonzero(np.bincount(self.place)[self.place[indexes]] > 1)
            edges = [*starts.tolist(), len(pieces)]
            if totals := [pieces[edges[at] : edges[at + 1]].sum(axis=0) for at in shared.tolist()]:
                self.cosine[indexes[shared]] = unit(np.array(totals)) @ embedding.vector / _SIGN_SHRINKAGE

    def _piece_weights(self, embedding: Embedding) -> Scores:
        """Weigh the query's pieces by the rarity of their words, so that a long word counts once."""
        rarity, weights = dict(self.matches.words.rarity), np.full(len(embedding.pieces), 1e-6)
        for term, names in self.matches.query.other_names.items():
            rarity |= {other: rarity[term] for name in names for other in name if other not in rarity}
        starts, ends = embedding.offsets.T
        for word, inside in _words_in_pieces(self.matches.query, embedding):
            known = [rarity[term] for term in terms.terms(word) if term in rarity]
            weights[inside] += max(known, default=0) * (ends - starts)[inside] / len(word)
        return np.asarray(weights / weights.sum())


def _words_in_pieces(query: Query, embedding: Embedding) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    ends = embedding.offsets[:, 1]
    for word in terms.WORD.finditer(query.embedded_text):
        yield word[0], (word.start() < ends) & (ends <= word.end())


def _call_terms(db: sqlite3.Connection, row: sqlite3.Row) -> frozenset[str]:
    if row["kind"] not in (Kind.OUTPUT, Kind.ERROR, Kind.READ):
        return frozenset()
    call = tool_uses.call_of(db, row)
    return terms.terms(call["text"]) if call else frozenset()
