"""Reminders for a prompt or a reply: the two entries most likely to hold what it needs."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from stillroom_palace import terms
from stillroom_palace.entries import Kind
from stillroom_palace.interject import gate, replies
from stillroom_palace.interject.memories import MOST_MEMORIES, InContext, Recollection, quotation
from stillroom_palace.palace import Palace
from stillroom_palace.quoting import LINE_BREAK, Quotation, inert
from stillroom_palace.retrieval.candidates import Candidates
from stillroom_palace.retrieval.packing import repeats
from stillroom_palace.retrieval.query import understand
from stillroom_palace.retrieval.ranking import Ranking, rank
from stillroom_palace.retrieval.scope import Scope
from stillroom_palace.store.catalog import KINDS
from stillroom_palace.vectors.embedding import Embedder

_DEPTH = 48
_CONTENDERS = 6
# An entry this much less likely than the best one is not worth a second place.
_WORTH_A_PLACE = 0.06
# The ranking is surer of its leader than it should be.
_DOUBT = 1.5
_SAME_ASKING = 0.6
_GAP = " […] "


def recollect(
    palace: Palace, wing: str, text: str, known: InContext, max_chars: int, embedder: Embedder | None
) -> Recollection | None:
    scope = Scope(palace.catalog, known.everything_else(wing))
    query = understand(text, datetime.now().astimezone())
    with palace.database.reading() as db:
        if (ranking := rank(palace, db, scope, query, embedder, depth=_DEPTH)) is None:
            return None
        knowledge = known.knowledge(db)
    # Tool text that shares a word is worth a line in a search, but less often one of two unasked memories.
    ranking = replace(ranking, scores=ranking.scores - ranking.parts["tool_text"] / 2)
    spans = ranking.spans
    telling = _says_something(spans)
    if gate.is_routine(query):
        # How "run the tests" went last time would only mislead. A rule for running them would not.
        telling &= (spans.is_decision > 0) | (
            spans.matches.scope.columns.kind[spans.place] == KINDS[Kind.NOTE]
        )
    lengths = np.array([span.end - span.start for span in spans.spans])
    # A longer span has more room for the answer.
    chances = np.exp((ranking.scores - ranking.scores.max()) / _DOUBT) * np.sqrt(lengths + 20)
    stale = _stale(ranking)
    by_entry: dict[int, list[int]] = defaultdict(list)
    for index in ranking.order.tolist():
        if telling[index] and index not in stale and spans.rating[index] >= 0:
            by_entry[int(spans.entry[index])].append(index)
    if not by_entry:
        return None
    contenders = sorted(by_entry.values(), key=lambda own: -chances[own].sum())[:_CONTENDERS]
    least = _WORTH_A_PLACE * chances[contenders[0]].sum()
    contenders = [own for own in contenders if chances[own].sum() >= least]
    candidate_ids = [spans.rows[int(spans.place[own[0]])]["drawer_id"] for own in contenders[:MOST_MEMORIES]]
    confidence = gate.confidence(scope, spans, telling)
    new = [
        own for own in contenders if not knowledge.holds(int(spans.entry[own[0]]), spans.spans[own[0]].terms)
    ]
    # Once the best answer has been given, working down the list would only add noise.
    if not new or any(int(spans.entry[own[0]]) in knowledge.entries for own in contenders[:MOST_MEMORIES]):
        return Recollection(confidence, candidate_ids, [])
    options = (
        _fill(spans, sorted((i for own in group for i in own), key=lambda i: -ranking.scores[i]), max_chars)
        for group in combinations(new, min(MOST_MEMORIES, len(new)))
    )
    chosen = max(options, key=lambda indexes: chances[indexes].sum())
    memories = _quotations(spans, chosen, max_chars)
    # An old complaint matches a new one best, but it is what was done about it that helps.
    if _are_askings(spans, chosen) and not gate.is_routine(query):
        request, room = spans.rows[int(spans.place[chosen[0]])], max_chars - len(memories[0].text)
        with palace.database.reading() as db:
            if reply := replies.closing(db, scope, request, knowledge, room):
                memories = [memories[0], reply]
    return Recollection(confidence, candidate_ids, memories)


def _are_askings(spans: Candidates, chosen: list[int]) -> bool:
    """Tell whether the spans are one request that decides nothing, or several that only ask the same again."""
    others = [index for index in chosen if spans.entry[index] != spans.entry[chosen[0]]]
    are_requests = all(replies.is_request(spans.rows[int(spans.place[index])]) for index in chosen)
    return (
        are_requests
        and not spans.is_decision[chosen].any()
        and bool((spans.cosine[others] >= _SAME_ASKING).all())
    )


def _stale(ranking: Ranking) -> set[int]:
    """Return the replaced spans, and those beside one that match less well: its reason, or a "got it"."""
    spans, matched = ranking.spans, ranking.scores - ranking.parts["currency"]
    return {
        other
        for index in ranking.replaced
        for other in spans.holding(int(spans.place[index]), None)
        if matched[other] <= matched[index]
    }


def _says_something(spans: Candidates) -> NDArray[np.bool_]:
    """An earlier asking of the same thing matches perfectly, as may a question left unanswered. Neither helps."""
    scope, asked = spans.matches.scope, terms.terms(spans.matches.query.text)
    unanswered = scope.columns.asks[spans.place] & (scope.neighbours[1][spans.place] < 0)
    return np.asarray(~unanswered & ~np.array([repeats(span.terms, asked) for span in spans.spans]))


def _fill(spans: Candidates, ranked: list[int], room: int) -> list[int]:
    chosen: list[int] = []
    for index in ranked:
        text = spans.text(index).strip()
        joins = any(abs(index - other) == 1 and spans.place[index] == spans.place[other] for other in chosen)
        opens = all(spans.entry[index] != spans.entry[other] for other in chosen)
        cost = len(inert(text)) + (0 if opens else len(LINE_BREAK) if joins else len(_GAP))
        if cost <= room and not any(repeats(spans.spans[index].terms, spans.spans[i].terms) for i in chosen):
            chosen.append(index)
            room -= cost
    return chosen or ranked[:1]


def _quotations(spans: Candidates, chosen: list[int], max_chars: int) -> list[Quotation]:
    """Quote each entry's spans in their own order, marking what is left out between them."""
    quotations = []
    for entry in dict.fromkeys(spans.entry[chosen].tolist()):
        own = [index for index in chosen if spans.entry[index] == entry]
        text, previous = "", None
        for index in sorted(own, key=lambda index: (spans.place[index], index)):
            adjacent = previous is None or (spans.place[index], index) == (
                spans.place[previous],
                previous + 1,
            )
            text = text + spans.text(index) if adjacent else text.rstrip() + _GAP + spans.text(index).lstrip()
            previous = index
        quotations.append(quotation(spans.rows[int(spans.place[own[0]])], inert(text)[:max_chars]))
    return quotations
