"""Filing records, and accounting for every one of them."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Protocol

from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Content, Origin, Skip
from stillroom_palace.model.foresight import knowing
from stillroom_palace.scouts import Scouts
from stillroom_palace.store import cursors, entries, marks, remasked, unreported, wings
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.store.drawers import last_number
from stillroom_palace.store.filing import DUPLICATE, Filed, Filing
from stillroom_palace.transfer import stated_rows
from stillroom_palace.transfer.reading.base import PENDING, UNCOUNTED, Item, Record, SelfFiling, Source
from stillroom_palace.transfer.repeats import REPEATS
from stillroom_palace.transfer.scouting import Scouting
from stillroom_palace.transfer.screening import Screen

# A long file is filed in transactions this short, so that other writers never wait for long.
# A capture or a read ends one at once.
_SLICE_S = 0.4
PAUSED = "paused"


@dataclass
class Tally:
    stored: int = 0
    pending: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    drawers: int = 0
    bytes_read: int = 0

    @property
    def records(self) -> int:
        return self.stored + self.pending + self.skipped.total()

    def add(self, other: "Tally") -> None:
        self.stored += other.stored
        self.pending += other.pending
        self.skipped += other.skipped
        self.drawers += other.drawers
        self.bytes_read += other.bytes_read


@dataclass
class Batch:
    """The outcome of one committed transaction."""

    tally: Tally = field(default_factory=Tally)
    filed: list[Filed] = field(default_factory=list)
    # Records that an earlier read of the same file has dealt with.
    records_before: int = 0
    offset: int = 0
    # The file has more to read.
    more: bool = False
    # The wings that it has looked up, by project and recorded remote.
    known_wings: dict[tuple[str | None, str | None], str] = field(default_factory=dict)


class Store(Protocol):
    def filing(self) -> AbstractContextManager[Filing]: ...


@dataclass
class Ingest:
    """Files records under one set of rules."""

    palace: Store
    # Returns the reason why a record from there must stay out, if there is one.
    refusal: Callable[[Origin], str | None] = lambda origin: None
    wing: str | None = None
    project: str | None = None
    # Asks for the current transaction to end early.
    cut_short: Callable[[], bool] = lambda: False
    screen: Screen = field(default_factory=Screen)
    # The `mine` that is to report what is stored.
    import_id: str | None = None
    scouts: Scouts = field(default_factory=Scouts)
    # The old facts and the like that were there before this transaction imported anything.
    _stated: set[tuple[str, str]] | None = field(default=None, init=False)

    @contextmanager
    def _filing(self) -> Iterator[Filing]:
        """An import may bring a shared wing's private past. No date tells that from what was stated here."""
        with self.palace.filing() as filing:
            self._stated = None
            yield filing
            if self._stated is not None:
                stated_rows.keep_private(filing.db, stated_rows.older(filing.db) - self._stated)

    def records(self, records: Iterable[Item]) -> Batch:
        batch = Batch()
        with self._filing() as filing:
            for record in records:
                self._file(filing, record, batch)
        return batch

    def file(self, path: Path, source: Source) -> Iterator[Batch]:
        """File what is new in a file. Each batch commits with its cursor, so a crash repeats nothing."""
        if (stamp := source.stamp(path)) is not None:
            yield from self._one_pass(path, source, stamp)
        else:
            yield from (committed[path] for committed in self.growing_files([path], source))

    def growing_files(self, paths: Iterable[Path], source: Source) -> Iterator[dict[Path, Batch]]:
        """File those that have no stamp. Short ones share a transaction, which costs more than they do."""
        waiting = deque(paths)
        while waiting:
            with self.scouts.borrowed(spare_a_core=True) as ready:
                scouting = Scouting(ready, waiting, source, self.screen)
                yield self._transaction(waiting, source, scouting)
                while waiting and ready:
                    yield self._transaction(waiting, source, scouting)
                scouting.finish()

    def _transaction(self, waiting: deque[Path], source: Source, scouting: Scouting) -> dict[Path, Batch]:
        taken: dict[Path, Batch] = {}
        with self._filing() as filing:
            deadline = time.monotonic() + _SLICE_S
            while waiting and not (taken and self._must_end(deadline)):
                taken[waiting[0]] = batch = self._slice(filing, waiting[0], source, deadline, scouting)
                if batch.more:
                    break
                waiting.popleft()
        return taken

    def _one_pass(self, path: Path, source: Source, stamp: str) -> Iterator[Batch]:
        with self._filing() as filing:
            settled, finished = cursors.load_pass(filing.db, path, source.name, stamp)
        if settled or finished:
            yield Batch(records_before=settled)
        if finished:
            return
        cursor, complete = Cursor(), True
        with closing(source.read(path, cursor)) as items:
            for earlier in islice(items, settled):
                REPEATS.learn(earlier)
            while not finished:
                # Outside the transaction, because the first item may cost the parsing of a whole document.
                item = next(items, None)
                with self._filing() as filing:
                    batch, finished, failure = self._take(filing, item, items)
                    self._keep_count(filing, path, batch)
                    # The count must stop before a pending record, which is to be read again.
                    if complete := complete and not batch.tally.pending:
                        settled += batch.tally.records
                        cursors.save_pass(filing.db, path, source.name, stamp, settled, finished=finished)
                batch.offset = cursor.offset
                yield batch
                if failure:
                    raise failure

    def _take(
        self, filing: Filing, item: Item | None, rest: Iterator[Item]
    ) -> tuple[Batch, bool, StillroomError | None]:
        """File one transaction's worth. Also return whether that was all, and why the reader gave up."""
        batch, deadline = Batch(), time.monotonic() + _SLICE_S
        while item is not None:
            self._file(filing, item, batch)
            if self._must_end(deadline):
                break
            try:
                item = next(rest, None)
            except StillroomError as failure:
                return batch, False, failure
        return batch, item is None, None

    def _slice(
        self, filing: Filing, path: Path, source: Source, deadline: float, scouting: Scouting
    ) -> Batch:
        cursor, records_before = cursors.load(filing.db, path, source.name)
        self.screen.follow(cursor.state)
        REPEATS.catch_up(path, source, cursor.offset)
        batch, start = Batch(records_before=records_before), cursor.offset
        while not batch.more and (stretch := scouting.next(filing.db, path, cursor)):
            with knowing(stretch.known):
                for record in stretch.items:
                    self._file(filing, record, batch)
            cursor = stretch.end
            self.screen.follow(cursor.state)
            if stretch.is_last:
                break
            batch.more = self._must_end(deadline)
        if not stretch:
            with closing(source.read(path, cursor)) as records:
                for record in records:
                    self._file(filing, record, batch)
                    if record != PENDING and self._must_end(deadline):
                        batch.more = True
                        break
        batch.offset, batch.tally.bytes_read = cursor.offset, cursor.offset - start
        self._keep_count(filing, path, batch)
        if cursor.offset != start:
            settled = records_before + batch.tally.records - batch.tally.pending
            REPEATS.withhold(cursor)
            cursors.save(filing.db, path, source.name, cursor, settled)
        return batch

    def _keep_count(self, filing: Filing, path: Path, batch: Batch) -> None:
        if self.import_id and batch.tally.stored:
            unreported.add(filing.db, self.import_id, path, batch.tally.stored, batch.tally.drawers)

    def _must_end(self, deadline: float) -> bool:
        return time.monotonic() > deadline or self.cut_short()

    def _file(self, filing: Filing, record: Item, batch: Batch) -> None:
        if not isinstance(record, (Record, Skip)):
            self._let_file(filing, record, batch.tally)
            return
        outcomes = [record] if isinstance(record, Skip) else self._outcomes(filing, record, batch)
        filed = [outcome for outcome in outcomes if isinstance(outcome, Filed)]
        reasons = [outcome.reason for outcome in outcomes if isinstance(outcome, Skip)] or ["empty"]
        if filed:
            batch.filed += filed
            batch.tally.stored += 1
            batch.tally.drawers += sum(entry.drawers for entry in filed)
        elif record == PENDING:
            batch.tally.pending += 1
        else:
            batch.tally.skipped[DUPLICATE if DUPLICATE in reasons else reasons[0]] += 1

    def _let_file(self, filing: Filing, item: SelfFiling, tally: Tally) -> None:
        if self._stated is None:
            self._stated = stated_rows.older(filing.db)
        newest = last_number(filing.db)
        origin = getattr(item, "origin", None)
        refused = self.refusal(origin) if isinstance(origin, Origin) else None
        if skip := Skip(refused) if refused else item.file(filing, self.wing):
            if skip is not UNCOUNTED:
                tally.skipped[skip.reason] += 1
        else:
            tally.stored += 1
            tally.drawers += entries.count_drawers_after(filing.db, newest)

    def _outcomes(self, filing: Filing, record: Record, batch: Batch) -> list[Filed | Skip]:
        origin = replace(record.origin, project=self.project, remote=None) if self.project else record.origin
        REPEATS.learn(record)
        if record.abandoned:
            marks.rewind(filing.db, origin, record.abandoned)
        if reason := self.refusal(origin):
            # Another session's pause can cover a fork's copies, which are in its context all the same.
            for item in record.contents if reason == PAUSED else ():
                if isinstance(item, Content):
                    filing.pass_over(item, origin)
            return [Skip(reason)]
        contents = [self.screen.passed(item, origin) for item in record.contents]
        wing = self.wing or origin.wing or batch.known_wings.get((origin.project, origin.remote))
        if not wing:
            wing = wings.assign(filing.db, origin.project, origin.remote) if origin.project else wings.GENERAL
            batch.known_wings[origin.project, origin.remote] = wing
        return [
            item if isinstance(item, Skip) else _file_once(filing, item, origin, wing) for item in contents
        ]


def _file_once(filing: Filing, content: Content, origin: Origin, wing: str) -> Filed | Skip:
    if content.formerly and filing.knows_slot(REPEATS.hidden(content.formerly, origin), origin):
        return Skip(DUPLICATE)
    hidden = REPEATS.hidden(content, origin)
    return remasked.known(filing.db, content, hidden, origin) or filing.file(hidden, origin, wing)
