"""Keeping forgotten text out of files and mined notes, whatever their path and wherever they are cut.

Text is known by its lines, and a line of prose by its sentences. A short one says too little alone, and is hashed
in a run with its neighbours. A text that is short as a whole matches only a whole passage. Each hash is a tombstone
that holds in one scope. These rules are part of the format.
"""

import re
import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from operator import itemgetter
from pathlib import PurePath
from typing import NamedTuple

from stillroom_palace.model.entries import Kind, Origin, digest
from stillroom_palace.model.passages import split
from stillroom_palace.store import former_wings, tombstones

KINDS = (Kind.FILE, Kind.NOTE)
# A mined note has lost the markers of its bullet and headings, so no hash includes one.
_MARKER = r"(?:[-*+•]|#{1,6}|\d{1,3}[.)])[ \t]+|>[ \t]*"
_LINE = re.compile(rf"(?:{_MARKER})*(?P<words>\S.*?(?:[.!?](?=\s)|[。！？]|$))", re.MULTILINE)
_TELLING_CHARS = 40
_MOST_ASKED = 500
# The name of a tombstone which says that a scope has hashes, so that none are worked out for the others.
_SCOPE = "lines"


class Scopes(NamedTuple):
    anywhere: str
    wing: str
    # The wing's files of one name, in any folder.
    file: str

    @classmethod
    def of(cls, wing: str, path: str) -> "Scopes":
        return cls("", f"wing\0{wing}", f"file\0{wing}\0{PurePath(path).name}")

    def in_use(self, db: sqlite3.Connection) -> list[str]:
        """What was forgotten under a name that the wing had before stays forgotten."""
        wing, name = self.wing.partition("\0")[2], self.file.rpartition("\0")[2]
        names = former_wings.names_of(db, former_wings.current(db, wing))
        scopes = dict.fromkeys(scope for each in names for scope in self.of(each, name))
        return [scope for scope in scopes if tombstones.has_name(db, _SCOPE, scope)]


class _Lines:
    """A run of lines is a range of their numbers."""

    def __init__(self, found: Iterable[re.Match[str]]) -> None:
        self.found = list(found)
        self.all = range(len(self.found))
        self._words = [" ".join(line["words"].split()) for line in self.found]
        self._ends = [0, *accumulate(map(len, self._words))]

    @classmethod
    def of(cls, text: str) -> "_Lines":
        return cls(_LINE.finditer(text))

    @property
    def is_short(self) -> bool:
        return not self.is_telling(0, len(self.found))

    def text(self, run: range) -> str:
        return " ".join(self._words[run.start : run.stop])

    def is_telling(self, start: int, stop: int) -> bool:
        return self._ends[stop] - self._ends[start] >= _TELLING_CHARS

    def cover(self) -> Iterator[range]:
        """Yield short telling runs that together hold every line. A short text has none."""
        count, covered = 0 if self.is_short else len(self.found), 0
        for start in range(count):
            if start < covered and not self.is_telling(start, start + 1):
                continue
            stop = next((stop for stop in range(start + 1, count) if self.is_telling(start, stop)), count)
            covered = stop
            yield range(
                next((first for first in range(start, 0, -1) if self.is_telling(first, stop)), 0), stop
            )

    def hashes(self, scopes: list[str]) -> Iterator[tuple[bytes, range]]:
        """Hash every run that could have been buried, whatever came before and after it then."""
        if self.is_short:
            yield from ((_whole_hash(scope, self.text(self.all)), self.all) for scope in scopes)
        for start in range(len(self.found)):
            for stop in range(start + 1, len(self.found) + 1):
                # A buried run has a line at one end that it cannot spare.
                spares_first = self.is_telling(start + 1, stop)
                if not (spares_first and self.is_telling(start, stop - 1)):
                    words = self.text(run := range(start, stop))
                    yield from ((_hash(scope, words), run) for scope in scopes)
                if spares_first:
                    break


def bury(db: sqlite3.Connection, text: str, scopes: list[str], is_meant: Callable[[str], bool]) -> None:
    """Bar a text, and by itself any line of it that the user meant."""
    lines = _Lines.of(text)
    meant = [
        lines.text(range(number, number + 1)) for number in lines.all if is_meant(lines.found[number][0])
    ]
    runs = [*map(lines.text, lines.cover()), *meant]
    wholes = [lines.text(lines.all), *meant] if lines.found and lines.is_short else meant
    for scope in scopes:
        tombstones.bury_name(db, _SCOPE, scope)
        graves = [_hash(scope, words) for words in runs] + [_whole_hash(scope, words) for words in wholes]
        db.executemany("INSERT OR IGNORE INTO tombstones (hash, at) VALUES (?, 0)", zip(graves))


def readings(text: str, kind: str, part: int) -> list[str]:
    """Return what a stored text may have been in its file: a note does not say whether it opens with headings."""
    body = text.partition("\n\n")[2] if kind == Kind.NOTE and part == 0 else ""
    return [text, body] if body.strip() else [text]


def graves_in(db: sqlite3.Connection, text: str, scopes: Scopes) -> set[bytes]:
    in_use = scopes.in_use(db)
    return _buried(db, (key for key, _ in _Lines.of(text).hashes(in_use))) if in_use else set()


def without(db: sqlite3.Connection, passages: list[str], scopes: list[str]) -> list[str]:
    """Return a text's passages with their forgotten lines emptied, so that the others keep their numbers.

    A forgotten run may now lie across a cut, so the whole text is searched as well as each passage.
    """
    across = _spans(db, "".join(passages), scopes) if len(passages) > 1 else []
    remainders, start = [], 0
    for passage in passages:
        end = start + len(passage)
        near = across[bisect_right(across, start, key=itemgetter(1)) : bisect_left(across, (end, 0))]
        spans = [(first - start, last - start) for first, last in near]
        left = _emptied(passage, spans + _spans(db, passage, scopes))
        remainders.append(_emptied(left, _spans(db, left, scopes)) if spans else left)
        start = end
    return remainders


def left_of_note(
    db: sqlite3.Connection, text: str, origin: Origin, scopes: list[str], *, is_headed: bool
) -> tuple[str, Origin]:
    """Return what may be filed of a mined note, and where that starts. Headings alone are nothing."""
    if not scopes:
        return text, origin
    headings, _, body = text.partition("\n\n") if is_headed else ("", "", text)
    # Cut where its drawers would be, since one of them may have been forgotten alone.
    first, *rest = split(text)
    skipped = len(text) - len(body)
    parts = [first[skipped:], *rest] if skipped <= len(first) else [body]
    left, kept = "".join(without(db, parts, scopes)), _headings_without(db, headings, scopes)
    if (kept, left) == (headings, body):
        return text, origin
    left, blank = trimmed(left)
    moved = replace(origin, source_line=origin.source_line and origin.source_line + blank)
    return f"{kept}\n\n{left}" if kept and left else left, moved


def _headings_without(db: sqlite3.Connection, headings: str, scopes: list[str]) -> str:
    """A note's headings are shared with others, so they lose only a line that was forgotten for its own sake."""
    lines = _Lines.of(headings)
    spans = [
        lines.found[number].span()
        for number in lines.all
        if _buried(db, (_whole_hash(scope, lines.text(range(number, number + 1))) for scope in scopes))
    ]
    return "\n".join(filter(str.strip, _emptied(headings, spans).split("\n")))


def trimmed(text: str) -> tuple[str, int]:
    """Return a remainder without its empty ends, and the number of lines that went from its start."""
    blank = text.count("\n", 0, len(text) - len(text.lstrip()))
    return text.split("\n", blank)[-1].rstrip(), blank


def _spans(db: sqlite3.Connection, text: str, scopes: list[str]) -> list[tuple[int, int]]:
    lines, spans = _Lines.of(text), list[tuple[int, int]]()
    # What was left of a text may have been forgotten in its turn.
    while lines.found:
        runs = list(lines.hashes(scopes))
        graves = _buried(db, (key for key, _ in runs))
        if not (going := {number for key, run in runs if key in graves for number in run}):
            break
        spans += (lines.found[number].span() for number in going)
        lines = _Lines(line for number, line in enumerate(lines.found) if number not in going)
    return sorted(spans)


def _emptied(text: str, spans: list[tuple[int, int]]) -> str:
    kept, start = [], 0
    for first, last in sorted(spans):
        kept.append(text[start : max(start, first)])
        start = max(start, last)
    return "".join(kept) + text[start:]


def _hash(scope: str, words: str) -> bytes:
    return digest("lines", scope, words)


def _whole_hash(scope: str, words: str) -> bytes:
    return digest("whole", scope, words)


def _buried(db: sqlite3.Connection, hashes: Iterable[bytes]) -> set[bytes]:
    wanted = list(hashes)
    found: set[bytes] = set()
    for start in range(0, len(wanted), _MOST_ASKED):
        some = wanted[start : start + _MOST_ASKED]
        query = f"SELECT hash FROM tombstones WHERE hash IN ({', '.join('?' * len(some))})"
        found.update(key for (key,) in db.execute(query, some))
    return found
