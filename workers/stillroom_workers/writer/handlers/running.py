"""Handlers that watch and steer the worker."""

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
from stillroom_workers.models.loaded import Models
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.writer.handlers.call import Call, handles
from stillroom_workers.writer.health import Health


@handles(STATUS)
def status(call: Call, request: Status, models: Models, health: Health) -> State:
    models.embedding.ready(wait_s=3)
    return health.state()


@handles(DRAIN)
def drain(call: Call, request: Drain, health: Health) -> State:
    health.sharing.visit(call.cwd, again=True)
    return health.drain(request.timeout, call.report, shared=True)


@handles(DEAD_LETTERS)
def dead_letters(call: Call, request: DeadLetters, queue: JobQueue) -> DeadJobs:
    return DeadJobs(jobs=queue.dead_letters.listing())


@handles(RETRY)
def retry(call: Call, request: Retry, queue: JobQueue) -> Retried:
    retried = queue.dead_letters.retry(request.job_ids)
    queue.nudge()
    return Retried(retried=retried)
