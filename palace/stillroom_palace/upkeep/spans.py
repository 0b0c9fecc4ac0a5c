"""Short stretches of drawers, which closets and the timeline quote."""

import re
import sqlite3
from dataclasses import dataclass
from typing import Any

from stillroom_palace.knowledge.language.sentences import sentences
from stillroom_palace.model.terms import STOP_WORDS, stem, tokens
from stillroom_palace.store.drawers import iso

LONGEST = 220
_FIRST_LINE = re.compile(r"\S[^\n]*")


@dataclass(frozen=True, slots=True)
class Span:
    kind: str
    drawer: sqlite3.Row
    start: int
    end: int

    @property
    def text(self) -> str:
        return str(self.drawer["text"][self.start : self.end])

    def fields(self) -> dict[str, Any]:
        """Return it as the fields of an `Excerpt`."""
        cited = {name: self.drawer[name] for name in ("drawer_id", "wing", "role", "session_id")}
        cut = self.end - self.start > LONGEST
        text = f"{self.text[:LONGEST].rsplit(' ', 1)[0]} […]" if cut else self.text
        return {**cited, "kind": self.kind, "text": text, "authored_at": iso(self.drawer["authored_at"])}


def opening(kind: str, drawer: sqlite3.Row) -> Span:
    """Return a drawer from its first sentence on, passing over pasted code and logs where it can."""
    text = drawer["text"]
    found = list(sentences(text, 0, len(text))) if len(text) > LONGEST else []
    if not found:
        return Span(kind, drawer, len(text) - len(text.lstrip()), len(text.rstrip()))
    start = found[0].start
    return Span(kind, drawer, start, max([found[0].end, *(s.end for s in found if s.end <= start + LONGEST)]))


def first_line(kind: str, drawer: sqlite3.Row) -> Span:
    line = _FIRST_LINE.search(drawer["text"])
    return Span(kind, drawer, *(line.span() if line else (0, 0)))


def topic_words(text: str) -> dict[str, str]:
    """Map the stem of each word that can name a topic to its spelling."""
    words = (token.casefold() for token in tokens(text))
    return {
        stem(word): word
        for word in words
        if (2 if word.isascii() else 1) < len(word) <= 40 and word not in STOP_WORDS and not word[0].isdigit()
    }
