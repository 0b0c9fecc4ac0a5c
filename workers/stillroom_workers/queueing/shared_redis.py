"""Talking to the Redis at `redis_url`, which several machines may share."""

from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from stillroom_events.errors import StillroomError
from stillroom_events.wire import jobs
from stillroom_workers.events import describe

_CONNECT_S, _ANSWER_S = 3.0, 20.0


def connect(url: str, answer_s: float = _ANSWER_S) -> Any:
    try:
        client = redis.Redis.from_url(
            url,
            socket_connect_timeout=min(_CONNECT_S, answer_s),
            socket_timeout=answer_s,
            # Once, for a connection that a change of network has cut.
            retry=Retry(NoBackoff(), 1, (redis.ConnectionError,)),
        )
        # It opens nothing, but is where the URL's options are first looked at.
        client.connection_pool.make_connection()
    except (TypeError, redis.RedisError):
        raise StillroomError(
            "bad setting `redis_url`: an option after its `?` is unknown; `ssl_ca_certs` needs rediss://"
        ) from None
    except ValueError:
        raise StillroomError(
            "bad setting `redis_url`: it cannot be read; write special characters of a password as %XX"
        ) from None
    return client


def push(client: Any, queue: str, message_id: str, message: bytes) -> None:
    both = client.pipeline().hset(jobs.messages_key(queue), message_id, message)
    both.rpush(jobs.ids_key(queue), message_id).execute()


def trouble(url: str, error: redis.RedisError) -> str:
    """Name the server, but not its password."""
    parts = urlsplit(url)
    return f"the Redis at {parts.netloc.rpartition('@')[2] or parts.path} cannot be used ({describe(error)})"
