"""What happens to a job that fails, or that takes the worker down with it."""

import errno
import sqlite3
from pathlib import Path

from dramatiq import Broker, MessageProxy, Middleware
from dramatiq.middleware import Retries, SkipMessage
from pydantic import ValidationError

from stillroom_events.home import Home, file_name
from stillroom_workers.events import EventLog, describe
from stillroom_workers.queueing.consumer import KEEP

MOST_RETRIES = 3
MOST_CRASHES = 5


def is_disk_trouble(error: BaseException) -> bool:
    if isinstance(error, sqlite3.OperationalError):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class BoundedRetries(Retries):
    """A failing job gets a few more tries. A full disk is not the job's fault, and costs it none."""

    def __init__(self, events: EventLog) -> None:
        super().__init__(min_backoff=250, max_backoff=5000, retry_when=self._deserves_retry)
        self._events = events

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
        if exception is None:
            return
        self._events.problem("job_failed", actor=message.actor_name, reason=describe(exception))
        # Set first: dramatiq acknowledges the job even if scheduling its retry raises.
        message.options[KEEP] = True
        if not is_disk_trouble(exception):
            retry = MessageProxy(message.copy())
            del retry.options[KEEP]
            super().after_process_message(broker, retry, exception=exception)  # type: ignore[no-untyped-call]
            message.failed = retry.failed
            del message.options[KEEP]


class CrashGuard(Middleware):
    """dramatiq does not count a crash as a try, so a mark on disk does."""

    def __init__(self, home: Home) -> None:
        self._folder = Path(home.folder("run", "attempts"))
        self._in_hand: set[Path] = set()

    def before_process_message(self, broker: Broker, message: MessageProxy) -> None:
        mark = self._folder / file_name(message.message_id)
        if mark.exists() and mark.stat().st_size >= MOST_CRASHES:
            mark.unlink()
            message.fail()
            raise SkipMessage(f"the worker died {MOST_CRASHES} times while running this job")
        self._in_hand.add(mark)
        with mark.open("ab") as file:
            file.write(b".")

    def after_process_message(
        self,
        broker: Broker,
        message: MessageProxy,
        *,
        result: object = None,
        exception: BaseException | None = None,
    ) -> None:
        mark = self._folder / file_name(message.message_id)
        self._in_hand.discard(mark)
        mark.unlink(missing_ok=True)

    def excuse_running_jobs(self) -> None:
        for mark in list(self._in_hand):
            mark.unlink(missing_ok=True)
