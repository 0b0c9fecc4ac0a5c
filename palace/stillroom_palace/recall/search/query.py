"""A query, understood: its terms, the period that it names, and the text to embed."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from stillroom_events import periods
from stillroom_events.periods import Period
from stillroom_palace.model import terms
from stillroom_palace.model.entries import storable

# A drawer's matches are kept as the bits of one integer.
MOST_TERMS = 48
# The model's time grows with the text, and a prompt may be a pasted log.
_EMBEDDED_CHARS = 360
# What no word of prose has. A hyphen alone is not enough.
_IDENTIFIER = re.compile(r"^--|[_+#@]|\w\w[./:]+\w|[a-z][A-Z]|[A-Za-z]-?\d\d|\d[A-Za-z]+\d")


@dataclass(frozen=True)
class Query:
    text: str
    # Each term's share: the several terms of one identifier do not outvote a plain word.
    terms: dict[str, float]
    # The terms that are whole identifiers, paths or flags.
    identifiers: frozenset[str]
    now: float
    period: Period | None
    embedded_text: str
    # A text counts as holding a term if it holds all the terms of one of these names.
    other_names: dict[str, list[frozenset[str]]] = field(default_factory=dict)

    @property
    def about(self) -> float:
        """The latest time that it asks about. What came after has not happened yet."""
        return min(self.period.end, self.now) if self.period else self.now

    @property
    def is_one_name(self) -> bool:
        """Tell whether it is a single identifier, path or flag, which is then its first term."""
        alone = len(self.text.split()) == len(terms.tokens(self.text)) == 1
        return alone and (bool(self.identifiers) or len(self.terms) > 1)


def understand(text: str, now: datetime) -> Query:
    text = storable(text)
    period = periods.find(text, now)
    # A date says when something was said, which its words seldom do.
    topic = f"{text[: period.phrase.start]} {text[period.phrase.stop :]}" if period else text
    tokens = _content(terms.tokens(topic)) or _content(terms.tokens(text)) or terms.tokens(text)
    if len(tokens) > MOST_TERMS // 2:
        tokens = sorted(dict.fromkeys(tokens), key=len, reverse=True)[:MOST_TERMS]
    expansions = [terms.expand(token) for token in tokens]
    shares: dict[str, float] = {}
    # Whole tokens before their parts, so that it is parts that go beyond the limit.
    for position in range(max(map(len, expansions), default=0)):
        for expansion in expansions:
            if position < len(expansion) and len(shares) < MOST_TERMS:
                shares.setdefault(expansion[position], len(expansion) ** -0.5)
    half = _EMBEDDED_CHARS // 2
    embedded = text if len(text) <= _EMBEDDED_CHARS else f"{text[:half]} {text[-half:]}"
    return Query(
        text=text,
        terms=shares,
        identifiers=frozenset(terms.expand(token)[0] for token in tokens if _IDENTIFIER.search(token)),
        now=now.timestamp(),
        period=period,
        embedded_text=embedded,
    )


def _content(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token.lower() not in terms.STOP_WORDS]
