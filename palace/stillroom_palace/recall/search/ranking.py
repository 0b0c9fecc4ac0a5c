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
from stillroom_palace.recall.search import aliases, currency, disputes, stages
from stillroom_palace.recall.search.candidates import Candidates, Matches
from stillroom_palace.recall.search.narrowing import narrowed
from stillroom_palace.recall.search.query import Query
from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.recall.search.signals import Meaning, Scores, Words, best

_RERANKED_SPANS = 40
_RERANK_WEIGHT = 0.4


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
    without: Collection[str] = (),
    reranker: Reranker | None = None,
) -> Ranking | None:
    """Read the `depth` most promising drawers closely. Returns None if nothing has a tie to the query."""
    names = [*(stage.__name__ for stage in stages.STAGES), "rerank", "currency", "conflict"]
    if unknown := set(without) - set(names):
        raise StillroomError(f"there is no ranking stage {min(unknown)!r}; the stages are {', '.join(names)}")
    if not len(scope):
        return None
    query = aliases.with_other_names(db, query)
    matches = narrowed(db, match(palace, db, scope, query, embedder), depth)
    first_pass, promising = shortlist(matches, depth)
    replacements = currency.replacements(db, matches.scope, query.about, promising)
    successors = np.setdiff1d(np.array([found.successor for found in replacements], np.intp), promising)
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
        parts["currency"] = currency.lead(spans, scores, replaced)
        scores = scores + parts["currency"]
    if "conflict" not in without:
        parts["conflict"] = disputes.together(scores, disputed)
        scores = scores + parts["conflict"]
    return Ranking(spans, parts, scores, first_pass, replaced, frozenset[int]().union(*disputed))


def match(
    palace: Palace, db: sqlite3.Connection, scope: Scope, query: Query, embedder: Embedder | None
) -> Matches:
    if embedder:
        palace.matrix.catch_up(db)
    # Both halves run mostly outside the GIL, so side by side they take as long as the slower one.
    with ThreadPoolExecutor(1, "keywords") as beside:
        words = beside.submit(Words.match, db, scope, query).result
        # Whoever types `retry_count` wants that name, ahead of any talk about counting retries.
        if not embedder or not query.terms or (query.is_one_name and (words().held & 1).any()):
            embedding = None
        else:
            [embedding] = embedder.embed([query.embedded_text], query=True)
        meaning = Meaning.match(palace, scope, embedding, words)
        return Matches(query, scope, words(), meaning, palace.matrix)


def shortlist(matches: Matches, depth: int) -> tuple[Scores, NDArray[np.intp]]:
    """Return the first pass's scores, and the places of the most promising drawers."""
    first_pass = stages.first_pass(matches)
    promising = best(first_pass, depth)
    return first_pass, promising[np.isfinite(first_pass[promising])]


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
