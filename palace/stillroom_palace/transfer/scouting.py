"""Having scouts read transcripts, and work out their masks and terms, while the writer files."""

import json
import sqlite3
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from stillroom_palace.model.entries import Content
from stillroom_palace.model.foresight import Known, knowing
from stillroom_palace.scouts import Scout, errands
from stillroom_palace.store import cursors, filing
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading.base import PENDING, Item, Record, Source
from stillroom_palace.transfer.screening import Screen

# A transaction cannot end within a stretch, and a capture should not wait for more than 20 ms or so.
_STRETCH_ITEMS, _STRETCH_CHARS, _STRETCH_BYTES = 200, 100_000, 2_000_000


@dataclass
class Stretch:
    """What a reader gives between two places in a file."""

    path: Path
    start: int
    items: list[Item]
    end: Cursor
    # Of the file as it was read, which may since have been rewritten.
    fingerprint: bytes
    is_last: bool
    known: Known

    def follows(self, path: Path, cursor: Cursor) -> bool:
        is_next = (self.path, self.start) == (path, cursor.offset)
        return is_next and self.fingerprint == cursors.fingerprint(path, self.end.offset)


class Scouting:
    """The stretches of some files, which are dealt to the scouts in turn."""

    def __init__(
        self, scouts: Sequence[Scout], paths: Iterable[Path], source: Source, screen: Screen
    ) -> None:
        self._scouts, self._source, self._excluded = scouts, source, screen.patterns
        self._undealt = list(paths) if scouts else []
        self._reports: dict[Path, Iterator[Stretch]] = {}

    def next(self, db: sqlite3.Connection, path: Path, cursor: Cursor) -> Stretch | None:
        """Return the stretch that follows the cursor. None leaves the rest of this file to the caller."""
        if self._undealt:
            self._deal(db)
        if (reports := self._reports.get(path)) is None:
            return None
        stretch = next(reports, None)
        if stretch and stretch.follows(path, cursor):
            return stretch
        # The scout has failed, or a live capture has read on. To wait for its next file would hold up other writers.
        self._reports = {other: own for other, own in self._reports.items() if own is not reports}
        return None

    def finish(self) -> None:
        """Hear the scouts out, so that they are free for the next errand."""
        for reports in set(self._reports.values()):
            next(reports, None)

    def _deal(self, db: sqlite3.Connection) -> None:
        starts = []
        for path in self._undealt:
            with suppress(OSError):
                cursor, _ = cursors.load(db, path, self._source.name)
                if cursor.offset < path.stat().st_size:
                    starts.append((path, cursor))
        self._undealt = []
        for number, scout in enumerate(self._scouts):
            if share := starts[number :: len(self._scouts)]:
                reports = scout.send(_read, share, self._source, self._excluded)
                self._reports |= {path: reports for path, _ in share}


def _read(
    starts: Sequence[tuple[Path, Cursor]], source: Source, excluded: Sequence[str]
) -> Generator[Stretch]:
    for path, cursor in starts:
        # The writer screens for itself. This one keeps what is excluded out of the reader's state.
        screen = Screen(excluded)
        screen.follow(cursor.state)
        with closing(source.read(path, cursor)) as items:
            while not (stretch := _stretch(path, cursor, items, screen)).is_last:
                yield stretch
            yield stretch


def _stretch(path: Path, cursor: Cursor, rest: Iterator[Item], screen: Screen) -> Stretch:
    start, items, contents, chars, is_last = cursor.offset, list[Item](), list[Content](), 0, True
    with knowing({}) as known:
        for item in rest:
            items.append(item)
            if isinstance(item, Record):
                for content in item.contents:
                    if isinstance(passed := screen.passed(content, item.origin), Content):
                        contents.append(passed)
                        chars += len(passed.text)
            is_full = len(items) >= _STRETCH_ITEMS or chars >= _STRETCH_CHARS
            if item != PENDING and (is_full or cursor.offset - start >= _STRETCH_BYTES):
                is_last = False
                break
        filing.foresee(contents, with_terms=errands.is_ahead())
    end = Cursor(cursor.offset, cursor.line, json.loads(json.dumps(cursor.state)))
    return Stretch(path, start, items, end, cursors.fingerprint(path, end.offset), is_last, known)
