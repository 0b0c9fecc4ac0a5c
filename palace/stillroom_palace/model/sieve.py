"""Telling in one scan which of many patterns may match a text, so that only those need be tried.

RE2 does the scan. It cannot look around, so it is given a looser form of each pattern: one that matches whatever
the pattern does, in the text or in any part of it.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, Generic, TypeVar

import re2

Name = TypeVar("Name")

_REPEATS = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)
_ASCII = "".join(map(chr, range(128))).replace("?", "")
# In the scanned text, it stands for "?" and for every character beyond ASCII. RE2 skips only to words this long.
_FOREIGN = b"???"
_ANY_FOREIGN = re.escape(_FOREIGN.decode())


class Sieve(Generic[Name]):
    def __init__(self, named: Iterable[tuple[re.Pattern[str], Name]]) -> None:
        self._patterns, self._names = zip(*named, strict=True)

    @cached_property
    def _filter(self) -> Any:
        compiled = re2.Filter()
        for pattern in self._patterns:
            is_exact = not pattern.flags & (re.IGNORECASE | re.DOTALL)
            compiled.Add(_loosened(_parser.parse(pattern.pattern, pattern.flags)) if is_exact else "")
        compiled.Compile()
        return compiled

    def admitted(self, text: str) -> frozenset[Name]:
        found = self._filter.Match(text.encode("ascii", "replace").replace(b"?", _FOREIGN))
        return frozenset(map(self._names.__getitem__, found)) if found else frozenset()


def _loosened(items: Any) -> str:
    return "".join(_item(kind, value) for kind, value in items)


def _item(kind: Any, value: Any) -> str:
    if kind is _parser.LITERAL:
        return _escaped(chr(value)) if chr(value) in _ASCII else _ANY_FOREIGN
    if kind in (_parser.IN, _parser.NOT_LITERAL, _parser.ANY):
        alone = _parser.SubPattern(_parser.State(), [(kind, value)])
        members = _compiler.compile(alone, re.UNICODE).findall(_ASCII)
        return f"(?:[{''.join(map(_escaped, members))}]|{_ANY_FOREIGN})" if members else _ANY_FOREIGN
    if kind is _parser.BRANCH:
        return f"(?:{'|'.join(map(_loosened, value[1]))})"
    if kind is _parser.SUBPATTERN and not (value[1] or value[2]):
        return _loosened(value[-1])
    if kind in _REPEATS:
        # Counting would multiply the states of the scan.
        least, most, body = value
        return f"(?:{_loosened(body)}){('+' if least else '*') if most > 1 else '' if least else '?'}"
    return "" if kind in (_parser.AT, _parser.ASSERT, _parser.ASSERT_NOT) else "(?s:.*)"


def _escaped(character: str) -> str:
    return f"\\x{ord(character):02x}"
