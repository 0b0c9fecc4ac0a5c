"""Spans: the sentences and lines of a drawer, which are what gets ranked and packed."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from stillroom_palace.model import passages, terms
from stillroom_palace.recall.search import wording

# A message this short is one thought, and reads wrongly in pieces.
_WHOLE_MESSAGE = passages.DRAWER_CHARS // 2
_SHORTEST, _LONGEST = 50, 400
# It opens with one set of characters, which `re` skips to four times as fast as to alternatives.
_END = re.compile(r"[\n.!?。！？](?:(?<=\n)\n*|(?<=[.!?])[\"')*]* +(?=[^a-z])|(?<=[。！？]))")
_WORD_OR_MARK = re.compile(r"[^\s.,;:!?。，；！？]")
_LINE_NUMBER = re.compile(r"^ *\d+[\t→]", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    terms: frozenset[str]
    # The bits of `wording.Form`.
    form: int


@lru_cache(maxsize=4000)
def of(text: str, *, dialogue: bool) -> tuple[Span, ...]:
    """Return spans that cover the text from end to end."""
    return _ending_at(text, [len(text)] if dialogue and len(text) <= _WHOLE_MESSAGE else _ends(text))


def cut(text: str, whole: tuple[Span, ...], cuts: Collection[int]) -> tuple[Span, ...]:
    """Return the spans with further cuts. No cut parts a sentence from the space or the stop after it."""
    if not cuts:
        return whole
    moved = {found.start() if (found := _WORD_OR_MARK.search(text, at)) else len(text) for at in cuts}
    return _ending_at(text, sorted({span.end for span in whole} | {at for at in moved if text[:at].strip()}))


def _ending_at(text: str, ends: list[int]) -> tuple[Span, ...]:
    return tuple(_span(text, start, end) for start, end in zip([0, *ends], ends, strict=False))


def _span(text: str, start: int, end: int) -> Span:
    held = terms.terms(_LINE_NUMBER.sub("", text[start:end]))
    return Span(start, end, held, wording.form_of(text[start:end], held))


def _ends(text: str) -> list[int]:
    ends, start = [], 0
    for end in [*(match.end() for match in _END.finditer(text)), len(text)]:
        if len(text[start:end].strip()) >= _SHORTEST:
            for piece in passages.split(text[start:end], _LONGEST):
                start += len(piece)
                ends.append(start)
    # What is left over is too short to stand alone.
    return [*ends[:-1], len(text)]
