"""Parcels wait on disk until the shared Redis has taken them."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from redis import RedisError

from stillroom_events import quickjson
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.wire import jobs, spool
from stillroom_workers.events import EventLog
from stillroom_workers.intake.parcels import Parcel
from stillroom_workers.queueing import claim, shared_redis
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.queueing.waiting import backlog

_QUEUES = (jobs.LIVE, jobs.BULK)
# Redis holds its jobs in memory, so an import goes no faster than the writer takes it.
_MOST_BULK_JOBS = 200
_AT_A_TIME = 20
_TRIAL_S = 15


class _Unattended(Exception):
    """Redis answers, but nobody would take a parcel from it."""


class Outbox:
    def __init__(self, home: Home, redis_url: str, events: EventLog, on_put: Callable[[], None]) -> None:
        self._home, self._url, self._events, self._on_put = home, redis_url, events, on_put
        self._redis = shared_redis.connect(redis_url)
        # Why nothing can be sent just now.
        self.trouble: str | None = None

    def put(self, queue: str, parcel: Parcel) -> None:
        spool.put(self._home, spool.outbox(queue), _encode(queue, parcel)[1])
        self._on_put()

    def waiting(self, queues: Sequence[str] = _QUEUES) -> list[str]:
        return [path for queue in queues for path in spool.waiting(self._home, spool.outbox(queue))]

    def unsent(self, queue: JobQueue, queues: Sequence[str] = _QUEUES) -> int:
        # In the order that things move, so that none is missed on its way.
        return queue.state(queues).pending + len(self.waiting(queues))

    def send_some(self) -> bool:
        """Send the next few parcels, live ones first, and return whether any went."""
        try:
            sent = self._send(jobs.LIVE) or self._send(jobs.BULK)
        except (RedisError, _Unattended) as error:
            trouble = self._described(error)
            if self.trouble is None:
                self._events.problem("redis_unavailable", reason=trouble)
            self.trouble = trouble
            return False
        self.trouble = None
        return sent

    def try_out(self, parcel: Parcel) -> tuple[int, str]:
        """Send the doctor's parcel, which is never kept. Return the pid of the writer, and what it says."""
        try:
            self._require_owner()
            shared_redis.push(self._redis, jobs.LIVE, *_encode(jobs.LIVE, parcel))
            reply = self._redis.blpop([shared_redis.reply_key(parcel.session_id or "")], _TRIAL_S)
        except (RedisError, _Unattended) as error:
            raise StillroomError(self._described(error)) from None
        if reply is None:
            raise StillroomError("no writer took it from the queue at `redis_url`")
        pid, _, outcome = reply[1].decode().partition(" ")
        return int(pid), outcome

    def _send(self, queue: str) -> bool:
        paths = self.waiting([queue])[:_AT_A_TIME]
        if not paths:
            return False
        self._require_owner()
        if queue == jobs.BULK and backlog(self._redis, queue)[0] > _MOST_BULK_JOBS:
            if not claim.has_writer(self._redis):
                raise _Unattended("holds enough of an import until the palace's writer runs again")
            return False
        for path in map(Path, paths):
            # If the reply is lost, the parcel goes again, which is harmless.
            shared_redis.push(self._redis, queue, path.stem, _stamped_now(path.read_bytes()))
            path.unlink()
        return True

    def _require_owner(self) -> None:
        """What went into a mistyped database would never be filed."""
        if not claim.has_owner(self._redis):
            raise _Unattended("has no palace's queue in this database; check `redis_url` on both machines")

    def _described(self, error: RedisError | _Unattended) -> str:
        if isinstance(error, RedisError):
            return shared_redis.trouble(self._url, error)
        return f"{shared_redis.title(self._url)} {error}"


def _encode(queue: str, parcel: Parcel) -> tuple[str, bytes]:
    return jobs.encode(queue, "file_parcel", parcel.model_dump(mode="json"))


def _stamped_now(message: bytes) -> bytes:
    """The time that a parcel waited here must not make the writer's queue look stalled."""
    with suppress(ValueError, TypeError):  # The writer lists a damaged one among its dead letters.
        return quickjson.dumps({**json.loads(message), "message_timestamp": time.time_ns() // 1_000_000})
    return message
