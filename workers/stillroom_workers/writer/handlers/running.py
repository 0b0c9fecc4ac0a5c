"""Handlers that watch and steer the worker."""

import math
import time
from typing import TYPE_CHECKING

from stillroom_events.errors import StillroomError
from stillroom_events.operations.running import (
    DEAD_LETTERS,
    DRAIN,
    RETRY,
    STATUS,
    DeadJobs,
    DeadLetters,
    Drain,
    Retried,
    Retry,
    State,
    Status,
)
from stillroom_palace.knowledge.lessons import requests
from stillroom_palace.store import backlog
from stillroom_workers.writer import health
from stillroom_workers.writer.handlers.call import Call, handles

if TYPE_CHECKING:
    from stillroom_workers.writer.worker import Worker

_POLL_S = 0.05


@handles(STATUS)
def status(call: Call, request: Status) -> State:
    call.worker.model.ready(wait_s=3)
    return health.state(call.worker)


@handles(DRAIN)
def drain(call: Call, request: Drain) -> State:
    worker, started, most = call.worker, time.monotonic(), 0
    worker.model.try_again()
    if worker.backfill.failure:
        worker.wake_chores()
    while True:
        handovers = _handovers(worker)
        settled = all(chore.settled for chore in worker.chores)
        queue = worker.queue.state()
        queued = queue.pending
        with worker.palace.database.reading() as db:
            vectors = backlog.count(db)
            unread = worker.model.ready() is None and requests.pending(db)
        waited = time.monotonic() - started
        stuck = (
            worker.model.failure or worker.backfill.failure or any(chore.problem for chore in worker.chores)
        )
        awaiting_model = (vectors or unread) and not stuck
        awaiting_redis = queue.backend == "spool" and worker.queue.expects_redis(since=started)
        if settled and not (queued or awaiting_model or awaiting_redis) and handovers == _handovers(worker):
            return health.state(worker)
        if waited > (request.timeout or math.inf):
            raise StillroomError(
                f"{queued} jobs and {vectors} vectors are still pending after {request.timeout:g} s"
            )
        most = max(most, queued + vectors)
        call.report({"done": most - queued - vectors, "total": most, "unit": " items"})
        time.sleep(_POLL_S if waited < 2 else 4 * _POLL_S)


def _handovers(worker: "Worker") -> list[int]:
    """Jobs and chores give each other work, which a look at one after the other can miss. These counts show it."""
    return [worker.queue.enqueued, *(chore.times_woken for chore in worker.chores)]


@handles(DEAD_LETTERS)
def dead_letters(call: Call, request: DeadLetters) -> DeadJobs:
    return DeadJobs(jobs=call.worker.queue.dead_letters.listing())


@handles(RETRY)
def retry(call: Call, request: Retry) -> Retried:
    retried = call.worker.queue.dead_letters.retry(request.job_ids)
    call.worker.queue.nudge()
    return Retried(retried=retried)
