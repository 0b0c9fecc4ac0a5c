"""Talking to the Redis at `redis_url`, which several machines may share."""

from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from stillroom_events import jobs
from stillroom_events.errors import StillroomError
from stillroom_workers.events import describe

_CONNECT_S, _ANSWER_S = 3.0, 20.0


def connect(url: str, answer_s: float = _ANSWER_S) -> Any:
    try:
        return redis.Redis.from_url(
            url,
            socket_connect_timeout=min(_CONNECT_S, answer_s),
            socket_timeout=answer_s,
            # Once, for a connection that a change of network has cut.
            retry=Retry(NoBackoff(), 1, (redis.ConnectionError,)),
        )
    except ValueError:
        raise StillroomError(
            "bad setting `redis_url`: it cannot be read; write special characters of a password as %XX"
        ) from None


def push(client: Any, queue: str, message_id: str, message: bytes) -> None:
    key = f"{jobs.NAMESPACE}:{queue}"
    client.pipeline().hset(f"{key}.msgs", message_id, message).rpush(key, message_id).execute()


def trouble(url: str, error: redis.RedisError) -> str:
    """Describe a failure, naming the server but not its password."""
    parts = urlsplit(url)
    return f"the Redis at {parts.netloc.rpartition('@')[2] or parts.path} cannot be used ({describe(error)})"


def reply_key(token: str) -> str:
    return f"stillroom:reply:{token}"
