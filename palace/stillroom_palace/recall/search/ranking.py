"""Both passes together: from a query and a scope to scored spans."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from stillroom_events.errors import StillroomError
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search import (
    aliases,
    currency,
    disputes,
    first_pass,
    narrowing,
    partings,
    stages,
    weights,
)
from stillroom_palace.recall.search.candidates import Candidates, Matches
from stillroom_palace.recall.search.query import Query
from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.recall.search.signals import Meaning, Scores, Words, best
from stillroom_palace.store.database import read_meta

_TOOL_TEXTS = 40
# How many times the depth may be copies, with other texts still in reach.
_CROWD = 30
_RERANKED_SPANS = 40
_RERANK_WEIGHT = 0.4
_BESIDE = ThreadPoolExecutor(4, "keywords")


class Reranker(Protocol):
    def judge(self, query: str, passages: Sequence[str]) -> Scores:
        """Return the log odds that each passage answers the query."""
        ...


@dataclass(frozen=True)
class Ranking:
    spans: Candidates
    # Each stage's part in each span's score.
    parts: dict[str, Scores]
    scores: Scores
    first_pass: Scores
    # The spans that hold what was later replaced, each with the places of its successors.
    replaced: Mapping[int, list[int]]
    # The spans that hold one side of an open conflict.
    disputed: frozenset[int]

    @property
    def order(self) -> NDArray[np.intp]:
        return np.argsort(-self.scores, kind="stable")

    def why(self, index: int) -> dict[str, float]:
        return {name: round(float(part[index]), 3) + 0.0 for name, part in self.parts.items()}


def rank(
    palace: Palace,
    db: sqlite3.Connection,
    scope: Scope,
    query: Query,
    embedder: Embedder | None,
    *,
    depth: int,
    tool_texts: int = _TOOL_TEXTS,
    copies: int | None = None,
    without: Collection[str] = (),
    reranker: Reranker | None = None,
) -> Ranking | None:
    """Read the `depth` most promising drawers, and the best tool texts. None if nothing has a tie to the query.

    `copies` is the most drawers with one and the same text to read.
    """
    names = [*(stage.__name__ for stage in stages.STAGES), "rerank", "currency", "conflict"]
    if unknown := set(without) - set(names):
        raise StillroomError(f"there is no ranking stage {min(unknown)!r}; the stages are {', '.join(names)}")
    if not len(scope):
        return None
    query = aliases.with_other_names(db, query)
    matches = narrowing.narrowed(db, match(palace, db, scope, query, embedder), depth)
    estimates, promising = shortlist(matches, depth, tool_texts, copies)
    replacements = currency.replacements(db, matches.scope, query.about, promising)
    given_up = partings.among(db, matches.scope, query.about, promising)
    later = np.array([found.successor for found in replacements + given_up], np.intp)
    successors = np.setdiff1d(later, promising)
    replacements += currency.replacements(db, matches.scope, query.about, successors)
    read = np.concatenate([promising, successors])
    conflicts = disputes.around(db, matches, read)
    rivals = np.setdiff1d(np.array([place for sides in conflicts for place, _ in sides], np.intp), read)
    spans = Candidates(db, matches, np.concatenate([read, rivals]), currency.cuts(replacements))
    if not len(spans):
        return None
    parts, scores = weigh(spans, without, reranker)
    replaced = currency.replaced_spans(spans, replacements)
    disputed = disputes.as_spans(spans, conflicts)
    if "currency" not in without:
        parts["currency"] = currency.lead(spans, scores, currency.replaced_spans(spans, given_up) | replaced)
        scores = scores + parts["currency"]
    if "conflict" not in without:
        parts["conflict"] = disputes.together(scores, disputed)
        scores = scores + parts["conflict"]
    return Ranking(spans, parts, scores, estimates, replaced, frozenset[int]().union(*disputed))


def match(
    palace: Palace, db: sqlite3.Connection, scope: Scope, query: Query, embedder: Embedder | None
) -> Matches:
    if embedder:
        palace.matrix.catch_up(db)
    # Both halves run mostly outside the GIL, so side by side they take as long as the slower one.
    words = _BESIDE.submit(_by_words, db, scope, query).result
    try:
        # Whoever types `retry_count` wants that name, ahead of any talk about counting retries.
        if not embedder or not query.terms or (query.is_one_name and (words().held & 1).any()):
            embedding = None
        else:
            [embedding] = embedder.embed([query.embedded_text], query=True)
        meaning = Meaning.match(palace, scope, embedding, words)
    finally:
        found = words()  # Also after a failure, since it reads through the caller's connection.
    fitted = weights.for_model(read_meta(db, "embedding_model"))
    return Matches(query, scope, found, meaning, palace.matrix, fitted)


def _by_words(db: sqlite3.Connection, scope: Scope, query: Query) -> Words:
    if len(scope) <= narrowing.WIDE:
        # They need no vector, and the model takes longer than the words do.
        _ = scope.outline, scope.neighbours
    return Words.match(db, scope, query)


def shortlist(
    matches: Matches, depth: int, tool_texts: int = _TOOL_TEXTS, copies: int | None = None
) -> tuple[Scores, NDArray[np.intp]]:
    """Return the first pass's scores, and the places of the most promising drawers."""
    estimates = first_pass.scores(matches)
    promising = best(estimates, depth * _CROWD if copies else depth)
    if copies:
        promising = promising[_nth_copy(matches.scope.columns.vector[promising]) < copies][:depth]
    promising = promising[np.isfinite(estimates[promising])]
    tool_text = first_pass.best_tool_text(matches, tool_texts) if tool_texts else promising[:0]
    return estimates, np.concatenate([promising, tool_text[~np.isin(tool_text, promising)]])


def _nth_copy(vectors: NDArray[np.int32]) -> NDArray[np.intp]:
    """Count each drawer's earlier copies in a list. Drawers with the same text share one vector."""
    order = np.argsort(vectors, kind="stable")
    nth = np.empty(len(vectors), np.intp)
    nth[order] = np.arange(len(vectors)) - np.searchsorted(vectors[order], vectors[order])
    return nth * (vectors > 0)


def weigh(
    spans: Candidates, without: Collection[str], reranker: Reranker | None
) -> tuple[dict[str, Scores], Scores]:
    """Return each stage's part in the spans' scores, and the sum."""
    parts = {s.__name__: stages.part_of(s, spans) for s in stages.STAGES if s.__name__ not in without}
    scores = sum(parts.values(), np.zeros(len(spans)))
    if reranker and "rerank" not in without:
        parts["rerank"] = _rerank(spans, scores, reranker)
        scores = scores + parts["rerank"]
    return parts, scores


def _rerank(spans: Candidates, scores: Scores, reranker: Reranker) -> Scores:
    leaders, part = best(scores, _RERANKED_SPANS), np.zeros(len(spans))
    odds = reranker.judge(spans.matches.query.embedded_text, [spans.text(index) for index in leaders])
    part[leaders] = _RERANK_WEIGHT * (odds - odds.min())
    return part
