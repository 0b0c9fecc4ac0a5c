"""Keeping forgotten text out of files and mined notes, whatever their path and wherever they are cut.

Text is known by its lines, and a line of prose by its sentences. A short one says too little alone, and is hashed
in a run with its neighbours. Each hash is a tombstone that holds in one scope. These rules are part of the format.
"""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from pathlib import PurePath
from typing import NamedTuple

from stillroom_palace.entries import Kind, digest
from stillroom_palace.store import tombstones

KINDS = (Kind.FILE, Kind.NOTE)
_LINE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.MULTILINE)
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
        return [scope for scope in self if tombstones.has_name(db, _SCOPE, scope)]


class _Lines:
    """A run of lines is a range of their numbers."""

    def __init__(self, text: str) -> None:
        self.found = list(_LINE.finditer(text))
        self._words = [" ".join(line[0].split()) for line in self.found]
        self._ends = [0, *accumulate(map(len, self._words))]

    def text(self, run: range) -> str:
        return " ".join(self._words[run.start : run.stop])

    def is_telling(self, start: int, stop: int) -> bool:
        return self._ends[stop] - self._ends[start] >= _TELLING_CHARS

    def cover(self) -> Iterator[range]:
        """Yield short telling runs that together hold every line, or else the whole text."""
        count, covered = len(self.found), 0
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
        for start in range(len(self.found)):
            for stop in range(start + 1, len(self.found) + 1):
                # A buried run has a line at one end that it cannot spare.
                spares_first = self.is_telling(start + 1, stop)
                if not (spares_first and self.is_telling(start, stop - 1)):
                    words = self.text(run := range(start, stop))
                    yield from ((_hash(scope, words), run) for scope in scopes)
                if spares_first:
                    break


def bury(
    db: sqlite3.Connection, text: str, own: str, wider: str | None, is_meant: Callable[[str], bool]
) -> None:
    """Bar a text in its own scope. In a wider one, bar what is telling, and any line that the user meant."""
    lines = _Lines(text)
    cover = list(lines.cover())
    meant = [line[0] for line in lines.found if is_meant(line[0])]
    telling = [lines.text(run) for run in cover if lines.is_telling(run.start, run.stop)]
    for scope, texts in ((own, [*map(lines.text, cover), *meant]), (wider, telling + meant)):
        if scope is not None:
            tombstones.bury_name(db, _SCOPE, scope)
            graves = [(_hash(scope, " ".join(words.split())),) for words in texts]
            db.executemany("INSERT OR IGNORE INTO tombstones (hash, at) VALUES (?, 0)", graves)


def graves_in(db: sqlite3.Connection, text: str, scopes: Scopes) -> set[bytes]:
    in_use = scopes.in_use(db)
    return _buried(db, (key for key, _ in _Lines(text).hashes(in_use))) if in_use else set()


def without(db: sqlite3.Connection, text: str, scopes: Scopes) -> str:
    """Return the text with its forgotten lines emptied, so that the others keep their numbers."""
    if not (graves := graves_in(db, text, scopes)):
        return text
    lines = _Lines(text)
    going = {number for key, run in lines.hashes(scopes.in_use(db)) if key in graves for number in run}
    kept, start = [], 0
    for number in sorted(going):
        kept.append(text[start : lines.found[number].start()])
        start = lines.found[number].end()
    return "".join(kept) + text[start:]


def _hash(scope: str, words: str) -> bytes:
    return digest("lines", scope, words)


def _buried(db: sqlite3.Connection, hashes: Iterable[bytes]) -> set[bytes]:
    wanted = list(hashes)
    found: set[bytes] = set()
    for start in range(0, len(wanted), _MOST_ASKED):
        some = wanted[start : start + _MOST_ASKED]
        query = f"SELECT hash FROM tombstones WHERE hash IN ({', '.join('?' * len(some))})"
        found.update(key for (key,) in db.execute(query, some))
    return found
