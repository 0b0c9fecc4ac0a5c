"""Spans: the sentences and lines of a drawer, which are what gets ranked and packed."""

import re
from dataclasses import dataclass
from functools import lru_cache

from stillroom_palace import passages, terms

# A message this short is one thought, and reads wrongly in pieces.
_WHOLE_MESSAGE = passages.DRAWER_CHARS // 2
_SHORTEST, _LONGEST = 50, 400
# It opens with one set of characters, which `re` skips to four times as fast as to alternatives.
_END = re.compile(r"[\n.!?。！？](?:(?<=\n)\n*|(?<=[.!?])[\"')*]* +(?=[^a-z])|(?<=[。！？]))")
_LINE_NUMBER = re.compile(r"^ *\d+[\t→]", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    terms: frozenset[str]


@lru_cache(maxsize=4000)
def of(text: str, *, dialogue: bool) -> tuple[Span, ...]:
    """Return spans that cover the text from end to end."""
    ends = [len(text)] if dialogue and len(text) <= _WHOLE_MESSAGE else _ends(text)
    return tuple(
        Span(start, end, terms.terms(_LINE_NUMBER.sub("", text[start:end])))
        for start, end in zip([0, *ends], ends, strict=False)
    )


def _ends(text: str) -> list[int]:
    ends, start = [], 0
    for end in [*(match.end() for match in _END.finditer(text)), len(text)]:
        if len(text[start:end].strip()) >= _SHORTEST:
            for piece in passages.split(text[start:end], _LONGEST):
                start += len(piece)
                ends.append(start)
    # What is left over is too short to stand alone.
    return [*ends[:-1], len(text)]
