"""The waiting jobs, read from outside the worker."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.home.config import Config
from stillroom_events.wire import jobs, spool
from stillroom_workers.queueing import waiting

_TIMEOUT_S = 2.0


def redis_url(home: Home) -> str | None:
    """Return the address of the Redis that this palace should be using, if any."""
    try:
        config = Config(home)
    except StillroomError:
        return None
    if not (config.text("redis_url") or shutil.which("redis-server") or shutil.which("valkey-server")):
        return None
    return jobs.redis_address(home, config.text("queue"), config.text("redis_url"))


def in_redis(url: str) -> list[tuple[str, bytes]] | None:
    """Return each unfinished job with its queue, or None if Redis does not answer."""
    import redis

    try:
        client: Any = redis.Redis.from_url(url, socket_timeout=_TIMEOUT_S, socket_connect_timeout=_TIMEOUT_S)
        with client:
            return list(waiting.messages(client))
    except (redis.RedisError, ValueError, TypeError):
        return None


def in_spool(home: Home) -> list[tuple[str, bytes]]:
    found = []
    for queue in jobs.QUEUES:
        for path in (*spool.waiting(home, queue), *spool.waiting(home, spool.outbox(queue))):
            with suppress(FileNotFoundError):  # It has just been done.
                found.append((queue, Path(path).read_bytes()))
    return found


def dead(home: Home) -> list[Path]:
    return sorted(Path(home.spool, "dead").glob("*.json"))
