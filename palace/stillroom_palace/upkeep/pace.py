"""Keeping a long pass out of the way, and within its time."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stillroom_palace.palace import Palace

_SQL_STEPS = 200_000


class OutOfTime(Exception):
    """The pass has reached its limit. What it committed stays."""


class Pace:
    def __init__(
        self,
        limit_s: float,
        pause: Callable[[], None] = lambda: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.limit_s = limit_s
        self._pause, self._clock, self._deadline = pause, clock, clock() + limit_s

    def step(self) -> None:
        """Call this between small pieces of work, and never inside a write."""
        self._pause()
        if self._expired():
            raise OutOfTime

    @contextmanager
    def reading(self, palace: Palace) -> Iterator[sqlite3.Connection]:
        """Read on a connection whose queries are cut off at the limit."""
        self.step()
        with palace.database.reading() as db:
            db.set_progress_handler(self._expired, _SQL_STEPS)
            try:
                yield db
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                    raise OutOfTime from None
                raise
            finally:
                db.set_progress_handler(None, 0)

    def _expired(self) -> bool:
        return self._clock() >= self._deadline
