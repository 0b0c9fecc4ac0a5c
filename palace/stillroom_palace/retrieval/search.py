"""Search: keyword and vector scores, summed."""

import numpy as np

from stillroom_events.operations.recall import Found, Hit
from stillroom_palace import terms
from stillroom_palace.palace import Palace
from stillroom_palace.retrieval.scope import Filters, Scope
from stillroom_palace.store import drawers, keywords
from stillroom_palace.vectors.embedder import Embedder

_RELATED = 0.25


def search(
    palace: Palace,
    embedder: Embedder | None,
    text: str,
    filters: Filters,
    *,
    limit: int,
    max_chars: int | None,
) -> Found:
    scope = Scope(palace.catalog, filters)
    words, meaning = np.zeros(len(scope)), np.zeros(len(scope))
    with palace.database.reading() as db:
        for term in terms.terms(text):
            places = scope.places(keywords.holders(db, term))
            words[places] += np.log1p((len(scope) - len(places) + 0.5) / (len(places) + 0.5))
        palace.matrix.catch_up(db)
        embedded = (scope.columns.vector > 0) & (scope.columns.vector <= palace.matrix.last_id)
        if embedder and embedded.any():
            cosines = palace.matrix.cosines(scope.columns.vector[embedded], embedder.embed([text])[0])
            meaning[embedded] = np.where(cosines >= _RELATED, cosines, 0)
        scores = words / max(words.max(initial=0), 1e-9) + meaning
        best = [place for place in np.argsort(-scores, kind="stable")[:limit] if scores[place] > 0]
        rows = drawers.by_number(db, scope.drawers[best])
    hits, room = [], max_chars
    for place in best:
        if (row := rows.get(scope.drawers[place])) is None or room == 0:
            continue
        via = "both" if words[place] and meaning[place] else "keyword" if words[place] else "vector"
        fields = {**drawers.as_drawer(row).model_dump(), "text": row["text"][:room]}
        hits.append(Hit.model_validate({**fields, "score": round(scores[place], 4), "matched_via": via}))
        room = room and room - len(hits[-1].text)
    return Found(results=hits, available_in_scope=len(scope), total_before_filter=int((scores > 0).sum()))
