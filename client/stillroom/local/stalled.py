"""`status` while the worker does not answer: its last figures, and the queue as it is now."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import redis

from stillroom_events.home import Home, pulse
from stillroom_events.home.config import Config
from stillroom_events.home.locks import ProcessLock
from stillroom_events.home.pauses import Pauses
from stillroom_events.operations.running import QueueState, State, WorkerState
from stillroom_events.wire import jobs, spool
from stillroom_workers.queueing import waiting

_REDIS_S = 0.5


def status(home: Home, stall: str) -> dict[str, Any]:
    known: dict[str, Any] = {"drawers": 0, "wings": {}, "vectors_pending": 0, "upkeep": {}}
    figures = "the palace's figures are unknown"
    with suppress(OSError, ValueError):
        known.update(json.loads(Path(home.run, "figures.json").read_bytes()))
        figures = "the palace's figures are the last that it reported"
    pid, version = ProcessLock(home, "worker").holder() or (0, "")
    config = Config(home)
    remedy = f"after {pulse.HUNG_S:g} s of silence the next hook or command replaces it"
    return State(
        **known,
        paused=Pauses(home).active or config.flag("paused"),
        worker=WorkerState(pid=pid, version=version),
        queue=_queue(home, config),
        warnings=[f"{stall}; {remedy}", f"new messages wait in the queue, and {figures}"],
    ).model_dump()


def _queue(home: Home, config: Config) -> QueueState:
    times = [spool.due_at(path) for queue in jobs.QUEUES for path in spool.waiting(home, queue)]
    pending, answered = len(times), False
    if url := jobs.address_for(home, config):
        client: Any = redis.Redis.from_url(url, socket_timeout=_REDIS_S, socket_connect_timeout=_REDIS_S)
        with suppress(redis.RedisError), client:
            for queue in jobs.QUEUES:
                count, since = waiting.backlog(client, queue)
                pending += count
                times += [since] if since else []
            answered = True
    now = time.time()
    return QueueState(
        backend="redis" if answered else "spool",
        pending=pending,
        dead=len(spool.waiting(home, "dead")),
        oldest_s=round(now - min([now, *filter(None, times)]), 1),
    )
