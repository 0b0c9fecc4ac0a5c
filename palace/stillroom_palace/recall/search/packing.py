"""Choosing the spans that a reader gets to see."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from stillroom_palace.model import passages, terms
from stillroom_palace.recall.search.candidates import Candidates
from stillroom_palace.recall.search.signals import Scores

_NEGATIONS = frozenset({"no", "not", "never", "t"})
_NEW_WORDS = 0.1
# The best few spans are shown whatever they cost.
_SURE = 3
_COST, _LEAST_COST = 0.7, 50


@dataclass
class Excerpt:
    """One unbroken stretch of a drawer, and the index of its best span."""

    lead: int
    start: int
    end: int


def pack(
    spans: Candidates, scores: Scores, max_chars: int, limit: int, disputed: Container[int]
) -> list[Excerpt]:
    """Take spans for as long as they fit, and return the best first. Those of one drawer join into one excerpt.

    The sides of a conflict may differ by a single word, so a disputed span is never taken for a repeat.
    """
    excerpts: dict[int, Excerpt] = {}
    said: list[frozenset[str]] = []
    room = max_chars
    for index in _by_worth(spans, scores):
        span, place = spans.spans[index], int(spans.place[index])
        if not span.terms and not spans.text(index).strip():
            continue
        if not excerpts and span.end - span.start > room:
            return [_clipped(spans, index, room)]
        old = excerpts.get(place)
        new = (
            Excerpt(
                max(old.lead, index, key=scores.__getitem__),
                min(old.start, span.start),
                max(old.end, span.end),
            )
            if old
            else Excerpt(index, span.start, span.end)
        )
        cost = new.end - new.start - (old.end - old.start if old else 0)
        if (
            cost > room
            or (not old and len(excerpts) == limit)
            or (index not in disputed and any(repeats(span.terms, other) for other in said))
        ):
            continue
        excerpts[place], room = new, room - cost
        said.append(span.terms)
    return sorted(excerpts.values(), key=lambda excerpt: -scores[excerpt.lead])


def _by_worth(spans: Candidates, scores: Scores) -> list[int]:
    """Order spans by their chance of being the answer, less a cost for the room that they take."""
    ranked = np.argsort(-scores, kind="stable")
    worth = scores - _COST * np.log([max(span.end - span.start, _LEAST_COST) for span in spans.spans])
    rest = ranked[_SURE:]
    return [*ranked[:_SURE].tolist(), *rest[np.argsort(-worth[rest], kind="stable")].tolist()]


def repeats(span: frozenset[str], other: frozenset[str]) -> bool:
    """Tell whether a span adds nothing to another. A different number or a negation is never nothing."""
    if len(span) * (1 - _NEW_WORDS) > len(other):
        return False
    new = span - other
    if len(new) > _NEW_WORDS * len(span) or (span ^ other) & _NEGATIONS:
        return False
    return all(term.isalpha() for term in new)


def _clipped(spans: Candidates, index: int, room: int) -> Excerpt:
    """Return the part of a span with the most of the query in it, when even the best one does not fit."""
    weights, start, parts = spans.matches.words.weights, spans.spans[index].start, []
    for piece in passages.split(spans.text(index), room):
        if piece.strip():
            weight = sum(weights.get(term, 0) for term in terms.terms(piece))
            parts.append((weight, start, start + len(piece)))
        start += len(piece)
    return Excerpt(index, *max(parts, key=lambda part: part[0])[1:])
