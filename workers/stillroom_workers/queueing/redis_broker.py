"""dramatiq's Redis broker, changed for a single worker that must be quick when busy and silent when idle."""

import time
from typing import Any, cast

import redis
from dramatiq import Consumer, Message, Middleware
from dramatiq.brokers.redis import RedisBroker

from stillroom_events.wire.jobs import NAMESPACE, ids_key, messages_key
from stillroom_workers.queueing import waiting
from stillroom_workers.queueing.claim import Claim
from stillroom_workers.queueing.consumer import SingleJobConsumer
from stillroom_workers.queueing.dead_letters import DeadLetters
from stillroom_workers.queueing.spool_broker import SpoolBroker

_BLOCK_S = 2
_TIMEOUT_S = 1.0
_RECONNECT_S = 0.25


class SoleRedisBroker(RedisBroker):
    def __init__(
        self, url: str, spool_broker: SpoolBroker, dead_letters: DeadLetters, middleware: list[Middleware]
    ) -> None:
        client = redis.Redis.from_url(url, socket_timeout=_TIMEOUT_S, socket_connect_timeout=_TIMEOUT_S)
        # Maintenance takes minutes to find a dead worker's jobs, so the consumer recovers them instead.
        super().__init__(  # type: ignore[no-untyped-call]
            client=client, middleware=middleware, namespace=NAMESPACE, maintenance_chance=0
        )
        self.broker_id = "stillroom"
        self.blocking_client = redis.Redis.from_url(
            url, socket_timeout=_BLOCK_S + _TIMEOUT_S, socket_connect_timeout=_TIMEOUT_S
        )
        self._spool_broker, self._dead_letters = spool_broker, dead_letters
        # Needed where other machines can reach this Redis.
        self.claim: Claim | None = None

    def declare_queue(self, queue_name: str) -> None:
        """Declare no delay queue: each would poll, and every poll grows Redis's append-only file."""
        self.queues.add(queue_name)

    def enqueue(self, message: Message[Any], *, delay: int | None = None) -> Message[Any]:
        return self._spool_broker.enqueue(message, delay=delay) if delay else super().enqueue(message)

    def consume(self, queue_name: str, prefetch: int = 1, timeout: int = 5000) -> Consumer:
        return _BlockingConsumer(self, queue_name, self._dead_letters)

    def unacknowledged(self, queue: str) -> list[Any]:
        return list(self.client.smembers(f"{NAMESPACE}:__acks__.{self.broker_id}.{queue}"))

    def backlog(self, queue: str) -> tuple[int, float | None]:
        return waiting.backlog(self.client, queue, lambda: self.unacknowledged(queue))


class _BlockingConsumer(SingleJobConsumer):
    def __init__(self, broker: SoleRedisBroker, queue: str, dead_letters: DeadLetters) -> None:
        super().__init__(queue, dead_letters)
        self._broker = broker

    def fetch(self) -> tuple[str, bytes] | None:
        broker, key = self._broker, ids_key(self.queue)
        if broker.claim and not broker.claim.held:
            time.sleep(_RECONNECT_S)
            return None
        try:
            # No job is in hand, so an unacknowledged one was cut off by a crash or an outage: it goes first.
            taken = broker.unacknowledged(self.queue)
            # Rotating an empty list blocks until a job arrives, and writes nothing.
            if not taken and (
                broker.client.llen(key) or broker.blocking_client.brpoplpush(key, key, _BLOCK_S)
            ):
                broker.do_fetch(self.queue, 1)
                taken = broker.unacknowledged(self.queue)
            if not taken:
                return None
            if (raw := broker.client.hget(messages_key(self.queue), taken[0])) is None:
                broker.do_ack(self.queue, taken[0])
                return None
        except redis.RedisError:
            time.sleep(_RECONNECT_S)
            return None
        return taken[0].decode("latin-1"), cast(bytes, raw)

    def delete(self, receipt: str) -> None:
        try:
            self._broker.do_ack(self.queue, receipt.encode("latin-1"))
        except redis.RedisError:
            time.sleep(_RECONNECT_S)  # The job runs again, which is harmless.
