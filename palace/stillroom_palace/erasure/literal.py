"""Finding literal text as a reader sees it, however it is spelled in the store.

A text is tried as it stands, and again after each step that decodes it: a pattern may be meant for any of these
readings. Each is folded like the pattern, and a match is traced back through the steps to the stored characters.
"""

import html
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

import regex

from stillroom_events.wire.prompt_text import ANSI, UNSEEN

Span = tuple[int, int]

# What normalising may join to the character before it. The bound keeps the sorting of marks linear.
_JOINED = r"[\p{M}\u1160-\u11ff\u3131-\u318e\uff9e-\uffdc]"
_STRETCH = regex.compile(rf"(?s).{{1,256}}{_JOINED}{{0,30}}")
_LETTER = regex.compile(rf"(?s).{_JOINED}{{1,30}}|[^\x00-\x7f]")
_TYPED = {"'": "‘’‚‛ʼ′", '"': "“”„‟", "-": "‐‒–−", "i": "İı"}
_AS_TYPED = [(sign, typed) for typed, signs in _TYPED.items() for sign in signs]
_JSON_ESCAPE = re.compile(
    r'\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|["\\/bfnrt])'
)
_CONTROLS = bytes(code for code in range(128) if UNSEEN.match(chr(code)))


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    # In stretches, since one odd sign sends all of a text down the slow path of `normalize`.
    text = "".join([normalize("NFKC", stretch) for stretch in _STRETCH.findall(text)])
    for sign, typed in _AS_TYPED:
        text = text.replace(sign, typed)
    # Cherokee folds to its capitals.
    return text.casefold().lower()


@lru_cache(maxsize=4096)
def _unescaped(escape: str) -> str:
    return str(json.loads(f'"{escape}"'))


class _Step(NamedTuple):
    finds: re.Pattern[str] | regex.Pattern[str]
    gives: Callable[[str], str]

    def apply(self, text: str) -> str:
        return self.finds.sub(lambda found: self.gives(found[0]), text)

    def trace(self, text: str, spans: list[Span]) -> list[Span]:
        """Turn spans of what this step makes of a text into spans of that text."""
        # For each replacement: its span afterwards, and before.
        changes, shift = [(0, 0, 0, 0)], 0
        for found in self.finds.finditer(text):
            start, end = found.start() + shift, found.start() + shift + len(self.gives(found[0]))
            changes.append((start, end, *found.span()))
            shift = end - found.end()

        def source(at: int) -> Span:
            _, end, old_start, old_end = changes[bisect_right(changes, at, key=itemgetter(0)) - 1]
            return (old_start, old_end) if at < end else (old_end + at - end, old_end + at - end + 1)

        return [(source(start)[0], source(end - 1)[1]) for start, end in spans]


_UNCOLOUR, _SHOW = _Step(ANSI, lambda _: ""), _Step(UNSEEN, lambda _: "")
_UNESCAPE, _FOLD = _Step(_JSON_ESCAPE, _unescaped), _Step(_LETTER, _fold)
# One character at a time, so that a match is traced to no more than it covers.
_PERCENT = re.compile(
    r"(?i)%(?:25){0,2}[c-f][0-9a-f](?:%(?:25){0,2}[89ab][0-9a-f]){1,3}|%(?:25){0,2}[0-7][0-9a-f]"
)
_ENTITY = re.compile(r"&(?:amp;)?(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_WEB_STEPS = (
    _Step(_ENTITY, lambda entity: html.unescape(html.unescape(entity))),
    _Step(_PERCENT, lambda code: unquote(unquote(unquote(code)))),
)
# JSON is often nested in a JSON string, and may hold colour codes.
_JSON_DEPTH = 3


class LiteralPattern:
    def __init__(self, pattern: str) -> None:
        folded = _FOLD.apply(pattern).lower()
        self._words = folded.split()
        before, after = (r"\s" * edge.isspace() for edge in (pattern[:1], pattern[-1:]))
        # A form's fields have a plus for a space.
        self._expression = re.compile(before + r"[\s+]+?".join(map(re.escape, self._words)) + after)

    def rules_out(self, text: str) -> bool:
        """Tell quickly that the pattern is not in this text. False means only that it may be."""
        if not any(sign in text for sign in "\\%&") and not _may_hide(text):
            return self._lacks_a_word(text)
        return all(self._lacks_a_word(reading) for reading, _ in _readings(text))

    def spans(self, text: str) -> list[Span]:
        found: set[Span] = set()
        for reading, steps in _readings(text):
            if self._lacks_a_word(reading):
                continue
            folded = reading.lower()
            if not reading.isascii():
                # Again letter by letter, which is slow but can be traced.
                folded, steps = _FOLD.apply(reading).lower(), [*steps, (_FOLD, reading)]
            if spans := [match.span() for match in self._expression.finditer(folded)]:
                for step, before in reversed(steps):
                    spans = step.trace(before, spans)
                found.update(spans)
        return sorted(found)

    def _lacks_a_word(self, reading: str) -> bool:
        return not all(map(_fold(reading).__contains__, self._words))


def _readings(text: str) -> Iterator[tuple[str, list[tuple[_Step, str]]]]:
    """Yield each reading with the steps that led to it, and the text that each of those was given."""
    steps: list[tuple[_Step, str]] = []
    for reading, steps in _unescaped_readings(text):
        yield (text := reading), steps
    for step in _WEB_STEPS:
        if (decoded := step.apply(text)) != text:
            text, steps = decoded, [*steps, (step, text)]
            yield text, steps


def _unescaped_readings(text: str) -> Iterator[tuple[str, list[tuple[_Step, str]]]]:
    steps: list[tuple[_Step, str]] = []
    yield text, steps
    for depth in range(_JSON_DEPTH + 1):
        if depth and "\\" not in text:
            return
        for step in (_UNESCAPE, _UNCOLOUR, _SHOW)[not depth :]:
            if (step is _UNESCAPE or _may_hide(text)) and (decoded := step.apply(text)) != text:
                text, steps = decoded, [*steps, (step, text)]
                yield text, steps


def _may_hide(text: str) -> bool:
    """Most texts hold no control or unseen character, which this tells faster than an expression could."""
    if text.isascii():
        return len(text.encode().translate(None, _CONTROLS)) < len(text)
    return not text.replace("\n", "").replace("\t", "").isprintable()
