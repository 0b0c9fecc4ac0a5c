"""How the worker is doing, for `status`, `drain` and the briefing."""

import math
import os
import time
from contextlib import suppress
from dataclasses import dataclass

from stillroom_events import __version__, settings
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, palace_mark, write_atomically
from stillroom_events.home.config import RELAY_GONE, Config
from stillroom_events.operations.running import State, WorkerState
from stillroom_events.wire import late_captures
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.knowledge.lessons import requests
from stillroom_palace.palace import Palace
from stillroom_palace.store import backlog
from stillroom_palace.store.drawers import iso
from stillroom_workers.events import EventLog
from stillroom_workers.models.embedding import Backfill
from stillroom_workers.models.model import Model
from stillroom_workers.postgres.sharing import Sharing
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.runtime.chores import Chores
from stillroom_workers.runtime.live_settings import LiveSettings
from stillroom_workers.runtime.server import Report
from stillroom_workers.writer.lending import Lending
from stillroom_workers.writer.upkeep import Upkeep

_REPLACEMENT_NEWS_S = 600.0
_POLL_S = 0.05


@dataclass
class Health:
    home: Home
    settings: LiveSettings
    palace: Palace
    queue: JobQueue
    chores: Chores
    model: Model[Embedder]
    backfill: Backfill
    lending: Lending
    upkeep: Upkeep
    sharing: Sharing
    # The stalled worker that this one took over from, and when.
    replaced: tuple[int, float] | None = None

    def state(self) -> State:
        queue, wings = self.queue.state(), self.palace.catalog.wing_sizes()
        with self.palace.database.reading() as db:
            vectors_pending = backlog.count(db)
        unknown = [f"config.toml has an unknown setting `{key}`" for key in settings.unknown_keys(self.home)]
        loading = self.model.warnings() if vectors_pending and not self.model.failure else []
        found = State(
            drawers=sum(wings.values()),
            wings=wings,
            vectors_pending=vectors_pending,
            paused=self.settings.paused(),
            worker=WorkerState(pid=os.getpid(), version=__version__),
            queue=queue,
            embedders=self.lending.embedders,
            sharing=self.sharing.state(),
            upkeep=self.upkeep.timetable.listing(self.upkeep.clock()),
            warnings=[*self.notices(), *loading, *self.queue.warnings(), *unknown],
        )
        found.warnings += self.palace.index.warnings() + self.sharing.warnings()
        if self.replaced and time.monotonic() - self.replaced[1] < _REPLACEMENT_NEWS_S:
            found.warnings.append(f"worker {self.replaced[0]} had stalled and was replaced")
        # For `status` to show if this worker stalls.
        figures = found.model_dump_json(include={"drawers", "wings", "vectors_pending", "upkeep"})
        with suppress(OSError):
            write_atomically(self.home.join("run", "figures.json"), figures.encode())
        return found

    def notices(self) -> list[str]:
        """Return the faults that leave memory incomplete, which a session should hear of."""
        found = [f"{palace_mark.LOST}; {palace_mark.REMEDY}"] if self._has_lost_palace() else []
        if palace_mark.damage(self.home):
            found.append(palace_mark.DAMAGED)
        found += self.chores.problems
        if self.model.failure:
            found += self.model.warnings()
        if failure := self.backfill.failure:
            with self.palace.database.reading() as db:
                if oldest := backlog.oldest(db):
                    found.append(
                        f"{failure}, so some drawers are found by keyword only; the oldest waiting for a vector"
                        f" is {oldest['drawer_id']}, from {iso(oldest['authored_at'])}"
                    )
        with suppress(StillroomError):  # Every call reports settings that cannot be read.
            if Config(self.home).was_relay:
                found.append(RELAY_GONE)
        if self.queue.disk_is_full:
            found.append("the disk is full or failing, so new messages wait in the queue")
        if dead := len(self.queue.dead_letters):
            found.append(f"failed jobs are waiting ({dead}); `stillroom dead-letters` lists them")
        if self.settings.paused():
            found.append("recording is paused; `stillroom resume` starts it again")
        return found

    def drain(self, timeout: float | None, report: Report, *, shared: bool = False) -> State:
        """Wait until no job or chore has anything left to do, and if `shared`, for the server too."""
        started, most = time.monotonic(), 0
        quiet: tuple[float, list[int]] | None = None
        self.model.try_again()
        if self.backfill.failure:
            self.chores.wake()
        while True:
            masking = late_captures.under_way(self.home)
            handovers = self._handovers()
            settled = self.chores.settled
            queue = self.queue.state()
            queued = queue.pending
            with self.palace.database.reading() as db:
                vectors = backlog.count(db)
                unread = self.model.ready() is None and requests.pending(db)
            waited = time.monotonic() - started
            stuck = self.model.failure or self.backfill.failure or self.chores.problems
            awaiting_model = (vectors or unread) and not stuck
            awaiting_redis = queue.backend == "spool" and self.queue.expects_redis(since=started)
            if (
                settled
                and not (masking or queued or awaiting_model or awaiting_redis)
                and handovers == self._handovers()
            ):
                # Only a round that begins after the rest has settled can have pushed all of it.
                if quiet is None or quiet[1] != handovers:
                    quiet = time.monotonic(), handovers
                if not shared or self.sharing.is_settled(since=quiet[0]):
                    return self.state()
            else:
                quiet = None
            if waited > (timeout or math.inf):
                if quiet:
                    raise StillroomError(f"all is stored here, but sharing is not done after {timeout:g} s")
                raise StillroomError(
                    f"{queued} jobs and {vectors} vectors are still pending after {timeout:g} s"
                )
            most = max(most, queued + vectors)
            report({"done": most - queued - vectors, "total": most, "unit": " items"})
            time.sleep(_POLL_S if waited < 2 else 4 * _POLL_S)

    def _handovers(self) -> list[int]:
        """Jobs and chores give each other work, which a look at one after the other can miss. These show it."""
        return [self.queue.enqueued, *(chore.times_woken for chore in self.chores.each)]

    def log_lost_palace(self, events: EventLog) -> None:
        if self._has_lost_palace():
            events.problem("palace_lost", reason=palace_mark.LOST, remedy=palace_mark.REMEDY)

    def _has_lost_palace(self) -> bool:
        return palace_mark.is_lost(self.home, self.palace.id if self.palace.database.is_in_place() else None)
