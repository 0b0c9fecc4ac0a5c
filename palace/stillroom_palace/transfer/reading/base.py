"""The contract between the palace and a reader of one format.

A reader subclasses `Source` if its files only grow, and `RewrittenSource` if they can change anywhere: a JSON
document, a database, a folder. It yields one item for each record, so that every record is accounted for.
To give up on a path, it raises StillroomError: `mine` names the path and the cause, and goes on with the rest.
"""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

from stillroom_events.errors import StillroomError
from stillroom_events.settings import Settings
from stillroom_palace.model.entries import Abandoned, Content, Origin, Skip, digest
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.store.filing import Filing
from stillroom_palace.transfer.reading import private_passages

LARGEST_FILE = 4_000_000_000
# The record is still being written. It is counted, and read again next time.
PENDING = Skip("pending")
# What a self-filing item returns if it only tidies up, and stands for no record.
UNCOUNTED = Skip("uncounted")
# A limit in time bounds both the memory that is held and the delay to a transaction.
_AHEAD_S = 0.005


@dataclass(frozen=True, slots=True)
class Record:
    origin: Origin
    contents: Sequence[Content | Skip]
    # Given by the record that shows a rewind.
    abandoned: Abandoned | None = None

    def __post_init__(self) -> None:
        # Here, so that it holds alike for every reader, plugin and hook.
        object.__setattr__(self, "contents", private_passages.kept_whole(self.contents))


class SelfFiling(Protocol):
    """An item that is no plain record, such as a fact. If it has an `origin`, exclusions and pauses apply."""

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        """Store it, idempotently and only through `filing`: a dry run passes one on a copy of the palace."""
        ...


Item = Record | Skip | SelfFiling


class Source(ABC):
    # What `mine --format` calls it.
    name: ClassVar[str]
    # It holds an agent's conversations, so `mine --mode convos` takes it and `--mode files` does not.
    is_history: ClassVar[bool] = False
    # `mine --format` hands it a named folder whole, recognised or not. Otherwise such a folder is walked.
    reads_folders: ClassVar[bool] = False
    # How long after a hook its host may still be writing what the hook is about.
    lag_s: ClassVar[float] = 0.0

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings.model_validate({})

    @abstractmethod
    def recognises(self, path: Path) -> bool:
        """Asked of files and of folders. A recognised folder is one job, and is not walked."""

    @abstractmethod
    def read(self, path: Path, cursor: Cursor) -> Generator[Item]:
        """Yield one item for each record after the cursor, having first moved the cursor past it."""

    def stamp(self, path: Path) -> str | None:
        """Return text that changes whenever the content does, or None for a file that only grows."""
        return None


class RewrittenSource(Source):
    """It is read from the start whenever its stamp changes, and not at all otherwise.

    `read` is called once, with a fresh cursor, and runs on across many short transactions. It may move
    `cursor.offset` to show progress in bytes. After a crash, the items that were committed are passed over by
    their number, so the same content must give the same items in the same order.
    """

    def stamp(self, path: Path) -> str:
        if path.is_dir():
            return stamp_of(sorted(path.rglob("*")))
        # SQLite's latest changes are in the second file.
        return stamp_of([path, Path(f"{path}-wal")])


def read_ahead(items: Generator[Item]) -> Generator[Item]:
    """Read a rewritten source in short runs. Changing between reading and filing at every item is slower."""
    run: list[Item] = []
    with closing(items):
        deadline = time.monotonic() + _AHEAD_S
        try:
            for item in items:
                run.append(item)
                if time.monotonic() > deadline:
                    yield from run
                    run, deadline = [], time.monotonic() + _AHEAD_S
        except StillroomError:
            # What came before the fault is still filed.
            yield from run
            raise
    yield from run


def stamp_of(paths: Iterable[Path]) -> str:
    """Sum up the names, sizes and times of files, without reading them."""
    stamp = b""
    for path in paths:
        with suppress(FileNotFoundError):
            if (found := os.stat(path)).st_size:
                stamp = digest(stamp, path, found.st_size, found.st_mtime_ns, found.st_ino)
    return stamp.hex()
