"""A throwaway copy of the palace, so that a dry run counts what a real one would."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stillroom_palace.model.foresight import knowing
from stillroom_palace.palace import Palace
from stillroom_palace.store.filing import Filing

_PAGES_A_STEP = 4096


class Rehearsal:
    def __init__(self, palace: Palace, still_copying: Callable[[], object]) -> None:
        # A database without a name is a file that SQLite unlinks at once, so even a crash leaves no copy.
        self._db = sqlite3.connect("", isolation_level=None)
        self._db.row_factory = sqlite3.Row
        with palace.database.reading() as db:
            # Reading pins one state. Without that, each capture would make the copy start again.
            db.execute("SELECT count(*) FROM meta").fetchone()
            db.backup(self._db, pages=_PAGES_A_STEP, progress=lambda *_: still_copying())
        self._db.execute("PRAGMA foreign_keys = ON")

    @contextmanager
    def filing(self) -> Iterator[Filing]:
        self._db.execute("BEGIN")
        with self._db, knowing({}):
            yield Filing(self._db, ())

    def close(self) -> None:
        self._db.close()
