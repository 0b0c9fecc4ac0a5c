"""Handlers that watch and steer the worker."""

from stillroom_events.operations import running as declared
from stillroom_workers.models.loaded import Models
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.writer.handlers.call import Call, handles
from stillroom_workers.writer.health import Health


@handles(declared.STATUS)
def status(call: Call, request: declared.Status, models: Models, health: Health) -> declared.State:
    models.embedding.ready(wait_s=3)
    return health.state()


@handles(declared.DRAIN)
def drain(call: Call, request: declared.Drain, health: Health) -> declared.State:
    health.sharing.visit(call.cwd, again=True)
    return health.drain(request.timeout, call.report, shared=True)


@handles(declared.DEAD_LETTERS)
def dead_letters(call: Call, request: declared.DeadLetters, queue: JobQueue) -> declared.DeadJobs:
    return declared.DeadJobs(jobs=queue.dead_letters.listing())


@handles(declared.RETRY)
def retry(call: Call, request: declared.Retry, queue: JobQueue) -> declared.Retried:
    retried = queue.dead_letters.retry(request.job_ids)
    queue.nudge()
    return declared.Retried(retried=retried)
