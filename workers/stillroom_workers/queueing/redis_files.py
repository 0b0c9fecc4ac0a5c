"""Editing the jobs that wait in Redis, and having it rewrite its file."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import redis

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.settings import WorkerSettings
from stillroom_events.wire import jobs
from stillroom_workers.queueing import redis_server

_REDIS_S = 20.0
# A job that was acknowledged meanwhile must not be put back.
_REPLACE = (
    "if redis.call('hexists', KEYS[1], ARGV[1]) == 1 then redis.call('hset', KEYS[1], ARGV[1], ARGV[2]) end"
)


def scrub(home: Home, settings: WorkerSettings, cleaned: Callable[[bytes], bytes | None]) -> list[str]:
    warnings = []
    address = jobs.redis_address(home, settings.queue, settings.redis_url)
    if address and settings.redis_url:
        warnings.append(
            "the Redis at `redis_url` is not Stillroom's: its files may keep the text until it rewrites them"
        )
        try:
            with _connect(address) as client:
                _edit_jobs(client, cleaned)
        except redis.RedisError:
            warnings.append("that Redis does not answer, so jobs that wait there keep their text")
    if not any(Path(home.join("redis")).glob("*")):
        return warnings
    if (program := redis_server.installed()) is None:
        return [
            *warnings,
            f"no Redis is installed to rewrite {home.join('redis')}; delete that folder",
        ]
    with _private_redis(home, program, running=bool(address) and not settings.redis_url) as client:
        deadline = time.monotonic() + _REDIS_S
        while True:
            try:
                _edit_jobs(client, cleaned)
                _rewrite_file(client, deadline)
                return warnings
            except redis.RedisError:
                if time.monotonic() > deadline:
                    raise StillroomError("Redis could not rewrite its file; this will be retried") from None
                time.sleep(0.1)


def _connect(address: str) -> redis.Redis:
    return redis.Redis.from_url(address, socket_timeout=5, socket_connect_timeout=1)


@contextmanager
def _private_redis(home: Home, program: str, *, running: bool) -> Iterator[redis.Redis]:
    """Its files may be left from before the settings changed. Then it runs just for this."""
    server = None if running else redis_server.PrivateRedis(home, program)
    try:
        if server:
            server.start()
        with _connect(jobs.redis_address(home, "redis", "") or "") as client:
            yield client
    finally:
        if server:
            server.stop()


def _edit_jobs(client: Any, cleaned: Callable[[bytes], bytes | None]) -> None:
    for key in map(jobs.messages_key, jobs.QUEUES):
        for job_id, message in client.hscan_iter(key):
            if content := cleaned(message):
                client.eval(_REPLACE, 1, key, job_id, content)


def _rewrite_file(client: Any, deadline: float) -> None:
    """Acknowledged jobs stay in the append-only file until it is rewritten."""
    client.bgrewriteaof()  # It refuses while an earlier rewrite, which would be too early, is running.
    while (state := client.info("persistence"))["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"]:
        if time.monotonic() > deadline:
            raise redis.TimeoutError
        time.sleep(0.02)
    if state["aof_last_bgrewrite_status"] != "ok":
        raise redis.ResponseError
