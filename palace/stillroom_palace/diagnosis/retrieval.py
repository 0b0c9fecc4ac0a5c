"""Three ways to answer one question: flat vector search, the full search, and the search without structure."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stillroom_events.operations.recall import Drawer, Search
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.recall.search import ranking
from stillroom_palace.recall.search.candidates import Candidates
from stillroom_palace.recall.search.narrowing import narrowed
from stillroom_palace.recall.search.outline import Outline
from stillroom_palace.recall.search.query import understand
from stillroom_palace.recall.search.scope import Filters, Scope
from stillroom_palace.recall.search.search import depth_to_fill, excerpts, search
from stillroom_palace.recall.search.signals import best
from stillroom_palace.store import drawers

_SHORT_DRAWER = 20


def piped(exam: Examination, text: str, wing: str | None) -> Sequence[Drawer]:
    exam.step()
    return search(exam.palace, _request(exam, text), wing, exam.embedder, exam.reranker).results


def unstructured(exam: Examination, text: str) -> Sequence[Drawer]:
    """Rank each drawer alone: it has no wing, neighbours, task, session, successor, rival or other name."""
    exam.step()
    request, room = _request(exam, text), exam.request.max_chars
    scope, depth = _WithoutNeighbours(exam.palace.catalog, Filters()), depth_to_fill(room)
    if not len(scope):
        return []
    query = understand(request.query, datetime.fromtimestamp(exam.now).astimezone())
    with exam.palace.database.reading() as db:
        matches = ranking.match(exam.palace, db, scope, query, exam.embedder)
        words = replace(matches.words, session_bm25=np.zeros(len(scope)))
        matches = narrowed(db, replace(matches, words=words), depth)
        first_pass, promising = ranking.shortlist(matches, depth)
        if not len(spans := Candidates(db, matches, promising, {})):
            return []
        parts, scores = ranking.weigh(spans, ("exchange", "task", "session"), exam.reranker)
    return list(excerpts(ranking.Ranking(spans, parts, scores, first_pass, {}, frozenset()), room, depth))


class _WithoutNeighbours(Scope):
    @cached_property
    def neighbours(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return np.full(len(self), -1, np.intp), np.full(len(self), -1, np.intp)

    @cached_property
    def outline(self) -> Outline:
        return Outline.flat(len(self._everything.chars))


def _request(exam: Examination, text: str) -> Search:
    asked_at = datetime.fromtimestamp(exam.now).astimezone()
    return Search.model_validate({"query": text, "max_chars": exam.request.max_chars, "asked_at": asked_at})


def flat(exam: Examination, text: str) -> list[Drawer] | None:
    """Return whole drawers by cosine alone, with the last one cut off where the budget ends."""
    palace, room = exam.palace, exam.request.max_chars
    if exam.embedder is None:
        return None
    exam.step()
    [embedding] = exam.embedder.embed([text], query=True)
    with palace.database.reading() as db:
        palace.matrix.catch_up(db)
        scope = Scope(palace.catalog, Filters())
        ids = scope.columns.vector
        places = np.flatnonzero((ids > 0) & (ids <= palace.matrix.last_id))
        if not len(places):
            return None
        closest = best(palace.matrix.cosines(ids[places], embedding.vector), room // _SHORT_DRAWER)
        numbers = scope.drawers[places[closest]].tolist()
        rows = drawers.by_number(db, numbers)
    found = []
    for number in numbers:
        if number in rows and room > 0:
            found.append(drawer := drawers.as_drawer(rows[number]))
            drawer.text = drawer.text[:room]
            room -= len(drawer.text)
    return found
