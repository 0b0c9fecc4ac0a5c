"""What happens to a job that fails, takes the worker down with it, or reaches the wrong worker."""

import errno
import os
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dramatiq import Broker, MessageProxy, Middleware
from dramatiq.middleware import Retries, SkipMessage
from pydantic import ValidationError

from stillroom_events.home import Home, file_name
from stillroom_workers.events import EventLog, describe
from stillroom_workers.queueing.consumer import KEEP

MOST_RETRIES = 3
LONGEST_BACKOFF_S = 5
MOST_CRASHES = 5
_SUSPECT_AFTER = 2


def is_disk_trouble(error: BaseException) -> bool:
    if isinstance(error, sqlite3.OperationalError):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_damage(error: BaseException | None) -> bool:
    """Also if it has been put in other words since."""
    while error is not None:
        if isinstance(error, sqlite3.DatabaseError):
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "decode to UTF-8" in str(error)
        error = error.__context__
    return False


class BoundedRetries(Retries):
    """A failing job gets a few more tries. A full disk or a damaged palace costs it none."""

    def __init__(self, events: EventLog) -> None:
        super().__init__(
            min_backoff=250, max_backoff=LONGEST_BACKOFF_S * 1000, retry_when=self._deserves_retry
        )
        self._events = events
        self.disk_is_full = False
        # It rises once a failed job's retry is in the spool, and before the job itself leaves its queue.
        self.failures = 0

    @staticmethod
    def _deserves_retry(retries: int, error: BaseException) -> bool:
        return retries < MOST_RETRIES and not isinstance(error, ValidationError)

    def after_process_message(
        self,
        broker: Broker,
        message: MessageProxy,
        *,
        result: object = None,
        exception: BaseException | None = None,
    ) -> None:
        self.disk_is_full = exception is not None and is_disk_trouble(exception)
        if exception is None:
            return
        self._events.problem("job_failed", actor=message.actor_name, reason=describe(exception))
        # Set first: dramatiq acknowledges the job even if scheduling its retry raises.
        message.options[KEEP] = True
        if not (is_disk_trouble(exception) or is_damage(exception)):
            retry = MessageProxy(message.copy())
            del retry.options[KEEP]
            super().after_process_message(broker, retry, exception=exception)  # type: ignore[no-untyped-call]
            message.failed = retry.failed
            del message.options[KEEP]
            self.failures += 1


class CrashGuard(Middleware):
    """dramatiq does not count a crash as a try, so a mark on disk does: its size is the count.

    A crash marks every running job. So suspects run one at a time, which clears the bystanders.
    """

    def __init__(self, home: Home) -> None:
        self._folder = Path(home.folder("run", "attempts"))
        self._in_hand: set[Path] = set()
        self._thread = threading.local()
        self._suspects_turn = threading.Lock()

    def before_process_message(self, broker: Broker, message: MessageProxy) -> None:
        mark = self._folder / file_name(message.message_id)
        crashes = mark.stat().st_size if mark.exists() else 0
        if crashes >= MOST_CRASHES:
            mark.unlink()
            message.fail()
            raise SkipMessage(f"the worker died {MOST_CRASHES} times while running this job")
        self._thread.mark, self._thread.suspect = mark, crashes >= _SUSPECT_AFTER
        if self._thread.suspect:
            self._suspects_turn.acquire()
        self._in_hand.add(mark)
        mark.touch()
        # Growing a file this way takes no space, so a full disk does not stop the count.
        os.truncate(mark, crashes + 1)

    def note_progress(self) -> None:
        """This thread's job has committed work that it will not repeat, so it is not crashing in circles."""
        if mark := getattr(self._thread, "mark", None):
            # A job that reached both Redis and the spool has one mark, which the first to finish removes.
            with suppress(FileNotFoundError):
                os.truncate(mark, 1)

    def after_process_message(
        self,
        broker: Broker,
        message: MessageProxy,
        *,
        result: object = None,
        exception: BaseException | None = None,
    ) -> None:
        if getattr(self._thread, "suspect", False):
            self._thread.suspect = False
            self._suspects_turn.release()
        mark = self._folder / file_name(message.message_id)
        self._in_hand.discard(mark)
        mark.unlink(missing_ok=True)

    def excuse_running_jobs(self) -> None:
        for mark in list(self._in_hand):
            mark.unlink(missing_ok=True)


class OnlyInCharge(Middleware):
    """Once a home is deleted, the jobs at its path are the next home's, and its worker must leave them there."""

    def __init__(self, in_charge: Callable[[], bool]) -> None:
        self._in_charge = in_charge

    def before_process_message(self, broker: Broker, message: MessageProxy) -> None:
        if not self._in_charge():
            message.options[KEEP] = True
            raise SkipMessage("this worker no longer serves the palace")
