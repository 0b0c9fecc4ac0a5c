"""Search: rank, then return whole drawers or the best excerpts that fit a budget."""

import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

from stillroom_events import times
from stillroom_events.operations.recall import Found, Hit, Search
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search import answered, packing
from stillroom_palace.recall.search.candidates import Matches
from stillroom_palace.recall.search.first_pass import RELATED
from stillroom_palace.recall.search.query import understand
from stillroom_palace.recall.search.ranking import Ranking, Reranker, rank
from stillroom_palace.recall.search.scope import Filters, Scope
from stillroom_palace.recall.search.signals import best
from stillroom_palace.store import drawers

DEFAULT_LIMIT = 10
_DEPTH, _DEEPEST = 160, 400
# Excerpts come only from drawers that were read closely, and reading costs the square of their number.
_DEEPEST_PACKED = 1500
_CHARS_A_DRAWER = 100
# More searches at once would only fight over the GIL, each with arrays the size of its scope.
_TURNS = ThreadPoolExecutor(2, "search")


def search(
    palace: Palace,
    request: Search,
    wing: str | None,
    embedder: Embedder | None,
    reranker: Reranker | None = None,
) -> Found:
    """Callers take turns, in the order they came."""
    return _TURNS.submit(_search, palace, request, wing, embedder, reranker).result()


def _search(
    palace: Palace, request: Search, wing: str | None, embedder: Embedder | None, reranker: Reranker | None
) -> Found:
    scope = Scope(palace.catalog, _filters(palace, request, wing))
    query = understand(request.query, request.asked_at or times.now())
    limit = request.limit or DEFAULT_LIMIT
    depth = depth_to_fill(request.max_chars) if request.max_chars else min(40 + limit, _DEEPEST)
    found = Found(results=[], available_in_scope=len(scope), total_before_filter=0, weak_match=True)
    with palace.database.reading() as db:
        ranking = rank(
            palace, db, scope, query, embedder, depth=depth, without=request.without, reranker=reranker
        )
        if ranking:
            found.weak_match = answered.is_weak(ranking.spans)
            found.total_before_filter = int(np.isfinite(ranking.first_pass).sum())
            if request.max_chars:
                found.results = list(excerpts(ranking, request.max_chars, request.limit or depth))
            else:
                found.results = list(islice(_whole_drawers(db, ranking, limit), limit))
    for hit in [] if request.explain else found.results:
        hit.why = None
    if embedder and (waiting := int((scope.columns.wants_vector & (scope.columns.vector == 0)).sum())):
        found.warnings.append(f"vectors are behind: {waiting:,} in scope are matched by keyword only for now")
    return found


def depth_to_fill(max_chars: int) -> int:
    return min(max(_DEPTH, max_chars // _CHARS_A_DRAWER), _DEEPEST_PACKED)


def _filters(palace: Palace, request: Search, wing: str | None) -> Filters:
    since, before = (moment.timestamp() if moment else None for moment in (request.since, request.before))
    among = None
    if request.tag:
        with palace.database.reading() as db:
            among = tuple(drawers.tagged(db, request.tag))
    return Filters(wing, request.room, request.role, request.session, since, before, among=among)


def excerpts(ranking: Ranking, max_chars: int, limit: int) -> Iterator[Hit]:
    for excerpt in packing.pack(ranking.spans, ranking.scores, max_chars, limit, ranking.disputed):
        hit = _ranked_hit(ranking, excerpt.lead)
        hit.text = hit.text[excerpt.start : excerpt.end].strip()
        yield hit


def _whole_drawers(db: sqlite3.Connection, ranking: Ranking, limit: int) -> Iterator[Hit]:
    spans, shown = ranking.spans, set()
    for index in ranking.order.tolist():
        row = spans.rows[int(spans.place[index])]
        # A file read twice in one session is one result.
        if (identity := (row["session_id"] or row["id"], row["text"])) not in shown:
            shown.add(identity)
            yield _ranked_hit(ranking, index)
    # Beyond the drawers that were read closely, the first pass gives the order.
    rest = ranking.first_pass.copy()
    rest[list(spans.rows)] = -np.inf
    places = [place for place in best(rest, limit).tolist() if np.isfinite(rest[place])]
    numbers = spans.matches.scope.drawers[places].tolist()
    rows = drawers.by_number(db, numbers)
    for place, number in zip(places, numbers, strict=True):
        if number in rows:
            score = float(ranking.scores.min() + rest[place] - rest[places[0]])
            yield _hit(rows[number], spans.matches, place, {"first_pass": round(score, 3)}, score)


def _ranked_hit(ranking: Ranking, index: int) -> Hit:
    spans, place = ranking.spans, int(ranking.spans.place[index])
    hit = _hit(spans.rows[place], spans.matches, place, ranking.why(index), ranking.scores[index])
    # An echo is known to be one only now, and of several replaced sentences the matching one counts.
    own = [index] if hit.superseded_by else [index, *spans.holding(place, None)]
    successors = [spans.rows[at] for each in own for at in ranking.replaced.get(each, ()) if at in spans.rows]
    if successors and not hit.outdated:
        hit.superseded_by = successors[0]["drawer_id"]
        hit.superseded_parts = drawers.superseded_parts(spans.rows[place], _replaced_spans(ranking, place))
    return hit


def _replaced_spans(ranking: Ranking, place: int) -> Iterator[tuple[int, int, str]]:
    spans = ranking.spans
    for index in spans.holding(place, None):
        if successors := [spans.rows[at] for at in ranking.replaced.get(index, ()) if at in spans.rows]:
            yield spans.spans[index].start, spans.spans[index].end, successors[0]["drawer_id"]


def _hit(row: sqlite3.Row, matches: Matches, place: int, why: dict[str, float], score: float) -> Hit:
    by_words, by_meaning = matches.words.held[place] != 0, matches.meaning.cosine[place] >= RELATED
    by_meaning &= matches.meaning.known[place]
    via = ("both" if by_meaning else "keyword") if by_words else ("vector" if by_meaning else "context")
    return Hit.model_validate(
        {**drawers.fields(row), "score": round(float(score), 3), "why": why, "matched_via": via}
    )
