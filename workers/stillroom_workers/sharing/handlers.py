"""The operations that concern this machine as well as the palace's."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from stillroom_events import __version__, settings
from stillroom_events.errors import StillroomError
from stillroom_events.operations import care, filing, running
from stillroom_events.operations.base import Result
from stillroom_events.operations.running import QueueState, State, WorkerState
from stillroom_events.wire import spool
from stillroom_palace.store import cursors
from stillroom_palace.store.database import Database
from stillroom_workers.intake.mining import Mining
from stillroom_workers.runtime.imports import MineFile
from stillroom_workers.sharing.distant_palace import OutOfReach
from stillroom_workers.sharing.forwarding import RelayedCall

# A writer that has just started holds `status` back for 3 s while its model loads.
STATUS_S = 8.0
_REDIS_PATIENCE_S, _POLL_S = 8.0, 0.05


def status(call: RelayedCall, request: running.Status) -> State:
    return _seen_from_here(call, lambda: call.forward(running.STATUS, request, STATUS_S))


def drain(call: RelayedCall, request: running.Drain) -> State:
    started = time.monotonic()
    _await_sending(call, request, started)
    ended = call.handoffs.waiting()
    # Again, for the records of a session that has ended only just now.
    _await_sending(call, request, started)
    left = request.timeout and max(request.timeout - (time.monotonic() - started), _POLL_S)

    def drained() -> dict[str, Any]:
        state = call.forward(
            running.DRAIN, request.model_copy(update={"timeout": left}), left and left + STATUS_S
        )
        if state["queue"]["backend"] == "redis":
            call.handoffs.write(ended)
        return state

    return _seen_from_here(call, drained)


def dead_letters(call: RelayedCall, request: running.DeadLetters) -> running.DeadJobs:
    found = running.DeadJobs(jobs=call.intake.queue.dead_letters.listing())
    try:
        found.jobs += running.DeadJobs.model_validate(call.forward(running.DEAD_LETTERS, request)).jobs
    except OutOfReach as error:
        found.warnings.append(f"{error}, so these are only this machine's")
    return found


def retry(call: RelayedCall, request: running.Retry) -> running.Retried:
    letters = call.intake.queue.dead_letters
    here = [job.job_id for job in letters.listing() if not request.job_ids or job.job_id in request.job_ids]
    there = [job_id for job_id in request.job_ids if job_id not in here]
    retried = letters.retry(here) if here else 0
    call.intake.queue.nudge()
    if there or not request.job_ids:
        retried += call.forward(running.RETRY, running.Retry(job_ids=there))["retried"]
    return running.Retried(retried=retried)


def verify(call: RelayedCall, request: care.Verify) -> care.Diagnosis:
    try:
        checks = care.Diagnosis.model_validate(call.forward(care.VERIFY, request)).checks
        server = care.Finding(name="server", ok=True, detail=f"{call.palace.url} answers")
        if call.palace.key_is_read_only():
            detail = "the `api_key` is read-only, so sessions get no briefing or reminder"
            remedy = "run `stillroom key-add NAME` on the palace's machine, and set `api_key` to that key"
            checks.insert(0, care.Finding(name="key", ok=False, detail=detail, remedy=remedy))
    except StillroomError as error:
        remedy = "run `stillroom serve` there, or correct `server_url`, `server_ca` and `api_key`"
        checks, server = [], care.Finding(name="server", ok=False, detail=str(error), remedy=remedy)
    return care.Diagnosis(ok=all(check.ok for check in (server, *checks)), checks=[server, *checks])


def mine(call: RelayedCall, request: filing.Mine) -> filing.Mined:
    if request.dry_run or request.verify or request.mode == "files":
        raise StillroomError(
            "`dry_run`, `verify` and files other than histories need the palace's own machine"
        )
    mining = Mining(call.intake, request.model_copy(update={"mode": "convos"}), call.report)
    mining.run(_from_the_start(call.intake.database, mining.files(call.envelope.cwd, call.envelope.settings)))
    summary = mining.summary()
    if summary.stored:
        summary.warnings.append(
            "the records are on their way to the palace; `stillroom drain` waits for them"
        )
    elif not summary.files:
        summary.warnings.append("from this machine, only agents' histories can be mined")
    return summary


HANDLERS: dict[str, Callable[[RelayedCall, Any], Result]] = {
    running.STATUS.name: status,
    running.DRAIN.name: drain,
    running.DEAD_LETTERS.name: dead_letters,
    running.RETRY.name: retry,
    care.VERIFY.name: verify,
    filing.MINE.name: mine,
}


def _await_sending(call: RelayedCall, request: running.Drain, started: float) -> None:
    sending, most = time.monotonic(), 0
    while unsent := call.outbox.unsent(call.intake.queue):
        now = time.monotonic()
        trouble = call.outbox.trouble or call.sending.problem
        sending = sending if trouble else now
        if now - started > (request.timeout or math.inf) or (
            request.timeout is None and now - sending > _REDIS_PATIENCE_S
        ):
            cause = f": {trouble}" if trouble else ""
            raise StillroomError(f"jobs have yet to leave this machine ({unsent:,}){cause}")
        most = max(most, unsent)
        call.report({"done": most - unsent, "total": most, "unit": " items"})
        time.sleep(_POLL_S)


def _from_the_start(database: Database, files: Iterable[MineFile]) -> Iterator[MineFile]:
    """Our cursors say what was sent, not what the palace holds: it may since have been restored or replaced."""
    for job in files:
        with database.redoable(), database.writing() as db:
            cursors.rewind(db, Path(job.path))
        yield job


def _seen_from_here(call: RelayedCall, ask: Callable[[], dict[str, Any]]) -> State:
    """Add this machine's queue to the palace's state."""
    own = {"worker": WorkerState(pid=os.getpid(), version=__version__), "server": call.palace.url}
    own["paused"] = call.intake.settings.paused()
    try:
        state = State.model_validate({**ask(), **own})
    except OutOfReach as error:
        nothing = QueueState(backend="spool", pending=0, dead=0, oldest_s=0)
        unknown = {"drawers": 0, "wings": {}, "vectors_pending": 0, "upkeep": {}, "queue": nothing}
        state = State.model_validate({**unknown, **own})
        state.warnings.append(f"{error}, so nothing is recalled and the palace's figures are unknown")
    here, parcels = call.intake.queue.state(), call.outbox.waiting()
    waited = [time.time() - spool.due_at(path) for path in parcels]
    state.queue.pending += here.pending + len(parcels)
    state.queue.dead += here.dead
    state.queue.oldest_s = round(max(state.queue.oldest_s, here.oldest_s, *waited), 1)
    if call.outbox.trouble:
        state.queue.backend = "spool"
        state.warnings.append(f"{call.outbox.trouble}, so captures wait on this machine")
    state.warnings += call.chores.problems
    state.warnings += settings.unknown_key_warnings(call.intake.home)
    return state
