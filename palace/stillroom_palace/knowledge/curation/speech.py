"""The entries in which someone speaks, and which of their words are the speaker's own."""

import re
import sqlite3
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from stillroom_palace.knowledge.language import pasted
from stillroom_palace.knowledge.language.sentences import Sentence, sentences
from stillroom_palace.knowledge.language.wording import Voice
from stillroom_palace.model.entries import Kind
from stillroom_palace.store.queries import record

# The middle of a user's long message is often a pasted document, so only outright statements count there.
OWN_WORDS = 300
_REASON_GIVEN = re.compile(
    r"(?:the user said:|reason for the rejection:)\s*(.+?)(?=\n\nNote: |\Z)", re.DOTALL
)
# Several rules read each message in turn, and a long paste matches prompt after prompt.
_typed = lru_cache(32)(pasted.typed)


class Span(NamedTuple):
    drawer: int
    start: int
    end: int


def is_speech(kind: str, role: str) -> bool:
    return kind in (Kind.NOTE, Kind.PLAN, Kind.FEEDBACK) or (
        kind == Kind.MESSAGE and role in ("user", "assistant")
    )


def voice_of(kind: str, role: str) -> Voice:
    """A note is filed on purpose, so it is read as the user's words are."""
    return "user" if role == "user" or kind in (Kind.NOTE, Kind.FEEDBACK) else "assistant"


def prose(text: str, kind: str) -> tuple[int, int] | None:
    """Return where the speaker's words lie. A host wraps the user's refusal in words of its own."""
    if kind != Kind.FEEDBACK:
        return 0, len(text)
    reason = _REASON_GIVEN.search(text)
    return reason.span(1) if reason else None


def own_stretches(text: str, kind: str, role: str) -> list[tuple[int, int]]:
    """Return where the speaker's own words lie: without the host's, and without what a user pasted."""
    start, end = prose(text, kind) or (0, 0)
    may_paste = kind != Kind.NOTE and voice_of(kind, role) == "user"
    found = _typed(text[start:end]) if may_paste else [(0, end - start)]
    return [(start + first, start + last) for first, last in found if first < last]


def own_words(text: str, kind: str = Kind.MESSAGE, role: str = "user") -> str:
    return "\n\n".join(text[start:end].strip() for start, end in own_stretches(text, kind, role))


def own_sentences(text: str, kind: str = Kind.MESSAGE, role: str = "user") -> Iterator[Sentence]:
    for start, end in own_stretches(text, kind, role):
        yield from sentences(text, start, end)


def telling(text: str, kind: str, role: str) -> Iterator[tuple[int, int]]:
    """Yield where the speaker's own sentences lie, without the middle of a user's long message."""
    start, end = prose(text, kind) or (0, 0)
    for sentence in own_sentences(text, kind, role):
        if role != "user" or sentence.start <= start + OWN_WORDS or sentence.end >= end - OWN_WORDS:
            yield sentence.start, sentence.end


@dataclass(frozen=True, slots=True)
class Speech:
    """An entry read whole, because a code block may open in one drawer and close in another."""

    text: str
    kind: str
    role: str
    drawers: list[int]
    offsets: list[int]

    @classmethod
    def of(cls, db: sqlite3.Connection, entry: int, kind: str, role: str) -> "Speech":
        parts = record.parts(db, entry)
        texts = [part["text"] for part in parts]
        return cls(
            "".join(texts), kind, role, [part["id"] for part in parts], [0, *accumulate(map(len, texts))]
        )

    def span(self, start: int, end: int) -> Span:
        n = bisect_right(self.offsets, start) - 1
        return Span(self.drawers[n], start - self.offsets[n], min(end, self.offsets[n + 1]) - self.offsets[n])

    def own_sentences(self) -> Iterator[tuple[int, int]]:
        return telling(self.text, self.kind, self.role)
