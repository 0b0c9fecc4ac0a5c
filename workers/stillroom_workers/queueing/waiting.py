"""Reading the jobs that wait in Redis, also from outside the worker. Each call raises RedisError."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from stillroom_events.wire.jobs import QUEUES, ids_key, messages_key


def messages(client: Any) -> Iterator[tuple[str, bytes]]:
    """Yield each unfinished job with its queue."""
    for queue in QUEUES:
        for _, message in client.hscan_iter(messages_key(queue)):
            yield queue, message


def backlog(client: Any, queue: str, in_hand: Callable[[], list[Any]] = list) -> tuple[int, float | None]:
    """Return how many jobs are unfinished, and since when the oldest has waited."""
    count = client.hlen(messages_key(queue))
    first = count and (in_hand() or client.lrange(ids_key(queue), 0, 0))
    raw = first and client.hget(messages_key(queue), first[0])
    try:
        return count, json.loads(raw)["message_timestamp"] / 1000
    except (ValueError, TypeError, KeyError, RecursionError):
        return count, None
