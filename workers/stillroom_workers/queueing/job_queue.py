"""The queue as a whole. The same actors drain Redis and the spool, so either can fail without loss."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import dramatiq
from redis import AuthenticationError, BusyLoadingError, RedisError

from stillroom_events.home import Home
from stillroom_events.operations.running import QueueState
from stillroom_events.settings import WorkerSettings
from stillroom_events.wire import jobs, spool
from stillroom_workers.events import EventLog, describe
from stillroom_workers.queueing import redis_server, salvage, shared_redis, waiting
from stillroom_workers.queueing.claim import Claim
from stillroom_workers.queueing.dead_letters import DeadLetters
from stillroom_workers.queueing.middleware import LONGEST_BACKOFF_S, BoundedRetries, CrashGuard, OnlyInCharge
from stillroom_workers.queueing.redis_broker import SoleRedisBroker
from stillroom_workers.queueing.spool_broker import SpoolBroker

Actor = Callable[[dict[str, Any]], None]
_REDIS_START_S, _SHARED_S = 3.0, 1.0
# The private Redis is restarted within this time. Jobs may be waiting inside it.
_REDIS_PATIENCE_S = 8.0
_POLL_S = 0.05
_IDLE_WAKE_MS = 60_000


class JobQueue:
    def __init__(self, home: Home, settings: WorkerSettings, events: EventLog, palace_id: str) -> None:
        self._home, self._events = home, events
        self.dead_letters = DeadLetters(home, events)
        self._crash_guard = CrashGuard(home)
        self._retries = BoundedRetries(events)
        middleware = [self._crash_guard, self._retries]
        self._spool = SpoolBroker(home, self.dead_letters, middleware)
        self._url = jobs.redis_address(home, settings.queue, settings.redis_url)
        self._private: redis_server.PrivateRedis | None = None
        self._no_redis_installed = False
        if self._url and not settings.redis_url:
            if program := redis_server.installed():
                self._private = redis_server.PrivateRedis(home, program)
            else:
                self._url, self._no_redis_installed = None, True
        # A client of the Redis at `redis_url`, if the jobs are there.
        self.shared = shared_redis.connect(self._url, _SHARED_S) if self._url and settings.redis_url else None
        self._claim = Claim(self.shared, home, palace_id) if self.shared else None
        self._redis = (
            SoleRedisBroker(self._url, self._spool, self.dead_letters, middleware) if self._url else None
        )
        if self._redis:
            self._redis.claim = self._claim
        self._redis_was_up, self._redis_is_loading, self._redis_fault = True, False, ""
        self._redis_answered_at = time.monotonic()
        # It had neither answered nor ended when the wait for its start was over.
        self._redis_is_starting = False
        self.enqueued = 0

    def start(self, actors: Mapping[str, Actor], in_charge: Callable[[], bool]) -> None:
        # dramatiq's own failure logs quote each job's text.
        logging.getLogger("dramatiq").setLevel(logging.CRITICAL + 1)
        if self._claim:
            self._claim.renew()
        self._start_private_redis()
        for broker in filter(None, (self._spool, self._redis)):
            broker.add_middleware(OnlyInCharge(in_charge), before=CrashGuard)
            for queue in jobs.QUEUES:
                broker.declare_queue(queue)
            for name, actor in actors.items():
                dramatiq.actor(broker=broker, actor_name=name, queue_name=jobs.LIVE)(actor)
            # A thread for each queue, so that a live capture never waits for a bulk job to end.
            dramatiq.Worker(broker, worker_threads=len(jobs.QUEUES), worker_timeout=_IDLE_WAKE_MS).start()

    def enqueue(self, queue: str, actor: str, job: dict[str, Any]) -> None:
        if jobs.enqueue(self._home, self._url if self._redis_was_up else None, queue, actor, job) == "spool":
            self.nudge()
        self.enqueued += 1

    def nudge(self) -> None:
        self._spool.nudge()

    def note_progress(self) -> None:
        self._crash_guard.note_progress()

    @property
    def disk_is_full(self) -> bool:
        return self._retries.disk_is_full

    def state(self, queues: Sequence[str] = jobs.QUEUES) -> QueueState:
        # Redis first: a retry reaches the spool before it leaves Redis, so it is never missed in between.
        in_redis = self._redis_backlogs(queues)
        backlogs = [*(in_redis or []), *(self._spool.backlog(queue) for queue in queues)]
        oldest = min((since for _, since in backlogs if since), default=time.time())
        return QueueState(
            backend="spool" if in_redis is None else "redis",
            pending=sum(count for count, _ in backlogs),
            dead=len(self.dead_letters),
            oldest_s=round(max(time.time() - oldest, 0), 1),
        )

    def await_captures(self, patience_s: float) -> None:
        deadline = time.monotonic() + patience_s
        while not self.redis_is_out and self.state([jobs.LIVE]).pending and time.monotonic() < deadline:
            time.sleep(0.005)

    def await_earlier_jobs(self, queue: str, deadline: float) -> bool:
        """Wait for the jobs that are queued now, and their retries. Return whether they were done in time."""
        while True:
            failures = self._retries.failures
            earlier = self._unfinished(queue, deadline)
            while earlier and time.monotonic() < deadline:
                time.sleep(_POLL_S)
                earlier &= self._unfinished(queue, deadline)
            # A retry has a new name, so after a failure the queue is listed anew.
            if earlier or failures == self._retries.failures:
                return not earlier

    def expects_redis(self, since: float = 0.0) -> bool:
        """Tell whether a silent Redis is still worth waiting for, counting from its last answer or `since`."""
        silence = time.monotonic() - max(self._redis_answered_at, since)
        return self._redis is not None and silence < _REDIS_PATIENCE_S

    @property
    def redis_is_out(self) -> bool:
        return not self._redis_was_up

    def warnings(self) -> list[str]:
        if self._no_redis_installed:
            return ["no redis-server or valkey-server is on PATH, so jobs wait in files on disk"]
        return (
            [f"Redis {self._redis_fault}, so jobs wait in files on disk for now"] if self.redis_is_out else []
        )

    def keep_redis_up(self) -> None:
        """Raises SecondWriter."""
        if self._claim:
            self._claim.renew()
        if self._redis_backlogs([jobs.LIVE]) is None and not self._redis_is_loading:
            self._start_private_redis()

    def stop(self, *, vacate_redis: bool) -> None:
        """Stop without waiting: a job that is cut off runs again. `vacate_redis` moves jobs to the spool."""
        self._crash_guard.excuse_running_jobs()
        try:
            if vacate_redis and self._redis and (self._claim is None or self._claim.held):
                for queue, message in waiting.messages(self._redis.client):
                    spool.put(self._home, queue, message)
        except RedisError:
            self._events.problem("redis_unavailable", reason="its jobs stay there until it is used again")
        finally:
            if self._claim:
                self._claim.release()
            if self._private:
                self._private.stop()

    def _unfinished(self, queue: str, deadline: float) -> set[bytes | str]:
        in_redis, soon = self._ids_in_redis(queue, deadline), time.time() + LONGEST_BACKOFF_S
        return {*in_redis, *(path for path in spool.waiting(self._home, queue) if spool.due_at(path) <= soon)}

    def _ids_in_redis(self, queue: str, deadline: float) -> list[bytes | str]:
        while self._redis:
            with suppress(RedisError):
                return list(self._redis.client.hkeys(jobs.messages_key(queue)))
            if time.monotonic() > deadline or not self.expects_redis():
                break
            time.sleep(_POLL_S)
        return []

    def _start_private_redis(self) -> None:
        was_starting, self._redis_is_starting = self._redis_is_starting, False
        try:
            # One that met damage late in a long file would only do so again, and again too late to be seen.
            if not (was_starting and self._private and self._private.failed):
                self._launch_redis()
            if self._private and self._private.failed:
                if salvaged := salvage.move_to_spool(self._home):
                    self.nudge()
                self._launch_redis()
                if self._private.running:
                    self._events.problem("redis_repaired", reason="it could not load its file", jobs=salvaged)
        except OSError as error:
            self._events.problem("redis_unavailable", reason=describe(error))

    def _launch_redis(self) -> None:
        if self._private and self._redis:
            self._private.start()
            deadline = time.monotonic() + _REDIS_START_S
            while self._private.running and time.monotonic() < deadline:
                try:
                    self._redis.client.ping()
                except RedisError:
                    time.sleep(0.01)
                else:
                    return
            self._redis_is_starting = not self._private.failed

    def _redis_backlogs(self, queues: Sequence[str]) -> list[tuple[int, float | None]] | None:
        if self._redis is None:
            return None
        try:
            backlogs = [self._redis.backlog(queue) for queue in queues]
        except RedisError as error:
            if self._redis_was_up:
                self._events.problem("redis_unavailable", reason=type(error).__name__)
            self._redis_was_up, self._redis_is_loading = False, isinstance(error, BusyLoadingError)
            refused = isinstance(error, AuthenticationError)
            self._redis_fault = "refuses the password in `redis_url`" if refused else "does not answer"
            return None
        self._redis_was_up, self._redis_is_starting, self._redis_answered_at = True, False, time.monotonic()
        return backlogs
