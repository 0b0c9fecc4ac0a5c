"""Choosing the spans that a reader gets to see."""

from collections.abc import Container, Iterable
from dataclasses import dataclass

from stillroom_palace.model import passages, terms
from stillroom_palace.recall.search.candidates import Candidates

_NEGATIONS = frozenset({"no", "not", "never", "t"})
_NEW_WORDS = 0.1


@dataclass
class Excerpt:
    """One unbroken stretch of a drawer, and the index of its best span."""

    lead: int
    start: int
    end: int


def pack(
    spans: Candidates, ranked: Iterable[int], max_chars: int, limit: int, disputed: Container[int]
) -> list[Excerpt]:
    """Take spans, best first, for as long as they fit. Those of one drawer join into one excerpt.

    The sides of a conflict may differ by a single word, so a disputed span is never taken for a repeat.
    """
    excerpts: dict[int, Excerpt] = {}
    said: list[frozenset[str]] = []
    room = max_chars
    for index in ranked:
        span, place = spans.spans[index], int(spans.place[index])
        if not span.terms and not spans.text(index).strip():
            continue
        if not excerpts and span.end - span.start > room:
            return [_clipped(spans, index, room)]
        old = excerpts.get(place)
        new = (
            Excerpt(old.lead, min(old.start, span.start), max(old.end, span.end))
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
    return list(excerpts.values())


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
