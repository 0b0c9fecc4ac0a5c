"""Passing over a sentence that lacks the words which a pattern needs. They are read from the pattern itself."""

import re
from functools import cached_property, lru_cache
from re import _parser  # type: ignore[attr-defined]
from string import ascii_lowercase
from typing import Any, NamedTuple

from stillroom_palace.model.terms import STOP_WORDS

_LETTERS = frozenset(ascii_lowercase.encode())
_SPACED = bytes(byte if byte in _LETTERS else ord(" ") for byte in range(256))
# It counts as a word of any text that is not all ASCII.
_FOREIGN = "?"
_COMMON = STOP_WORDS | {"now", "only", "need", "get", "see", "back", "made", "real", "actually", "already"}
_REPEATS = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)
_WITH_LETTERS = (_parser.CATEGORY_WORD, _parser.CATEGORY_NOT_SPACE, _parser.CATEGORY_NOT_DIGIT)


@lru_cache(8)
def words_in(text: str) -> frozenset[str]:
    """Return the runs of the letters a to z."""
    runs = text.encode(errors="replace").translate(_SPACED).decode().split()
    return frozenset(runs if text.isascii() else [*runs, _FOREIGN])


class Sieved:
    """A pattern for text in lower case. It finds what it always would, and fails several times sooner."""

    def __init__(self, pattern: re.Pattern[str]) -> None:
        self.pattern = pattern

    @cached_property
    def needs(self) -> frozenset[str]:
        """Any text that it matches holds one of these. Empty if no such words are known."""
        if self.pattern.flags & re.IGNORECASE:
            return frozenset()
        found = frozenset(way.best for way in _along(_parser.parse(self.pattern.pattern), {_Way("", None)}))
        return frozenset() if "" in found else found

    def admits(self, text: str) -> bool:
        return not (self.needs and self.needs.isdisjoint(words_in(text)))

    def search(self, text: str) -> re.Match[str] | None:
        return None if self.needs and self.needs.isdisjoint(words_in(text)) else self.pattern.search(text)


class _Way(NamedTuple):
    """One way through a pattern, so far."""

    # The most telling whole word on it.
    best: str
    # The letters since a word began, or None if that is not known.
    run: str | None


def _along(items: Any, ways: set[_Way]) -> set[_Way]:
    for kind, value in items:
        ways = _past(kind, value, ways)
    return ways


def _past(kind: Any, value: Any, ways: set[_Way]) -> set[_Way]:
    if kind is _parser.LITERAL:
        if value in _LETTERS:
            return {_Way(best, None if run is None else run + chr(value)) for best, run in ways}
        return {_Way(best or (_FOREIGN if value > 127 else ""), "") for best, _ in _ended(ways)}
    if kind is _parser.BRANCH:
        return {way for branch in value[1] for way in _along(branch, ways)}
    if kind is _parser.SUBPATTERN and not value[1]:
        return _along(value[-1], ways)
    if kind in _REPEATS:
        least, most, body = value
        once = _along(body, ways)
        return (set() if least else ways) | once | (_along(body, _lost(once)) if most > 1 else set())
    if kind is _parser.IN and all(member is _parser.LITERAL for member, _ in value):
        return {way for member, code in value for way in _past(member, code, ways)}
    if kind is _parser.IN and not _letters_in(value):
        return _ended(ways)
    if kind is _parser.AT:
        return ways if value is _parser.AT_NON_BOUNDARY else _ended(ways)
    if kind in (_parser.ASSERT, _parser.ASSERT_NOT):
        (inner, members), *more = value[1] or [(None, None)]
        is_class = kind is _parser.ASSERT_NOT and inner is _parser.IN and not more
        return _ended(ways) if is_class and _letters_in(members) == _LETTERS else ways
    return _lost(ways)


def _ended(ways: set[_Way]) -> set[_Way]:
    return {_Way(max(best, run or "", key=_rarity), "") for best, run in ways}


def _lost(ways: set[_Way]) -> set[_Way]:
    return {_Way(best, None) for best, _ in ways}


def _rarity(word: str) -> tuple[bool, int]:
    return bool(word) and word not in _COMMON, len(word)


def _letters_in(members: Any) -> frozenset[int]:
    found: set[int] = set()
    for kind, value in members:
        if kind is _parser.LITERAL:
            found.add(value)
        elif kind is _parser.RANGE:
            found.update(letter for letter in _LETTERS if value[0] <= letter <= value[1])
        elif kind is _parser.CATEGORY and value in _WITH_LETTERS:
            found.update(_LETTERS)
    return _LETTERS - found if members[0][0] is _parser.NEGATE else _LETTERS & found
