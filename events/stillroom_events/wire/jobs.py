"""Enqueueing: dramatiq's message, written to Redis directly or else to the spool."""

from __future__ import annotations

import os
import time

from stillroom_events import deadlines, quickjson
from stillroom_events.home import Home
from stillroom_events.wire import resp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stillroom_events.home.config import Config

JOB_FORMAT = 1
LIVE, BULK, UPKEEP = "stillroom-live", "stillroom-bulk", "stillroom-upkeep"
QUEUES = (LIVE, BULK, UPKEEP)
NAMESPACE = "dramatiq"


def redis_address(home: Home, queue_setting: str, redis_url: str) -> str | None:
    """Return the URL to try before the spool."""
    if queue_setting.lower() == "spool":
        return None
    return redis_url or "unix://" + home.socket("redis").replace("%", "%25").replace("?", "%3F")


def address_for(home: Home, config: Config) -> str | None:
    return redis_address(home, config.text("queue"), config.text("redis_url"))


def ids_key(queue: str) -> str:
    """Name Redis's list of the ids of a queue's jobs, in order."""
    return f"{NAMESPACE}:{queue}"


def messages_key(queue: str) -> str:
    """Name Redis's hash of a queue's unfinished jobs, by id."""
    return f"{NAMESPACE}:{queue}.msgs"


def encode(queue: str, actor: str, job: dict[str, Any]) -> tuple[str, bytes]:
    """Return a new message's id, and the message."""
    message_id = os.urandom(16).hex()
    return message_id, quickjson.dumps(
        {
            "queue_name": queue,
            "actor_name": actor,
            "args": [job],
            "kwargs": {},
            "options": {"redis_message_id": message_id, "format": JOB_FORMAT},
            "message_id": message_id,
            "message_timestamp": time.time_ns() // 1_000_000,
        }
    )


def enqueue(home: Home, redis_url: str | None, queue: str, actor: str, job: dict[str, Any]) -> str:
    """Store a job durably and return where: "redis" or "spool". Its text must already be masked."""
    message_id, message = encode(queue, actor, job)
    if redis_url:
        try:
            commands: list[resp.Command] = [
                ("HSET", messages_key(queue), message_id, message),
                ("RPUSH", ids_key(queue), message_id),
            ]
            resp.transact(redis_url, commands, deadlines.ENQUEUE_S)
        except OSError:
            pass  # Redis may have taken it after all; jobs are idempotent, so spool it too.
        else:
            return "redis"
    from stillroom_events.wire import spool

    spool.put(home, queue, message)
    return "spool"
