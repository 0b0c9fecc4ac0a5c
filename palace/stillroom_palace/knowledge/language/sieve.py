"""Wordings that every sentence is searched for. One scan of a sentence tells which of them are worth trying."""

import re
from functools import cache, lru_cache

from stillroom_palace.model.sieve import Sieve

# Several rules read each sentence of a message in turn.
_SENTENCES_KEPT = 1024
_ALL: list["Sieved"] = []


class Sieved:
    """It finds what its pattern always would, and fails many times sooner."""

    def __init__(self, pattern: re.Pattern[str]) -> None:
        self.pattern = pattern
        _ALL.append(self)
        _sieve.cache_clear()
        admitted.cache_clear()

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(text) if self in admitted(text) else None


@cache
def _sieve() -> Sieve[Sieved]:
    return Sieve((wording.pattern, wording) for wording in _ALL)


@lru_cache(_SENTENCES_KEPT)
def admitted(text: str) -> frozenset[Sieved]:
    """Return the wordings that may be found in the text or in a part of it."""
    return _sieve().admitted(text)
