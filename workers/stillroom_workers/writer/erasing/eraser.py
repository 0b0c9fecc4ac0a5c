"""One erasure at a time, from its preview to its last step."""

import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from stillroom_events.errors import StillroomError
from stillroom_events.exclusion import Exclusion
from stillroom_events.home import Home, snapshots
from stillroom_events.operations.erasure import Erased
from stillroom_events.settings import WorkerSettings, for_worker
from stillroom_events.wire import jobs, late_captures
from stillroom_palace.erasure import handoffs, hints, records, replay, selection, steps
from stillroom_palace.erasure.order import Order
from stillroom_palace.palace import Palace
from stillroom_palace.sharing import joining
from stillroom_palace.store import tombstones, wings
from stillroom_workers.events import EventLog
from stillroom_workers.intake.pickup import Pickup
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.runtime.chores import Chores, Foreground
from stillroom_workers.writer.erasing import logs, set_aside, waiting_jobs
from stillroom_workers.writer.lending import Lending
from stillroom_workers.writer.upkeep import Uses

OUT_OF_REACH = [
    "your agent's own transcripts and other imported files",
    "backups and exports",
    "git's history of coordination files, and what people wrote in them",
]
_QUEUE_S, _QUEUE_FOR_PREVIEW_S = 60.0, 3.0
# The write lock is not fair: without a gap, a waiting writer would never get it.
_GAP_S = 0.002
_MASKING_POLL_S = 0.05


@dataclass
class Eraser:
    home: Home
    settings: WorkerSettings
    palace: Palace
    events: EventLog
    queue: JobQueue
    foreground: Foreground
    chores: Chores
    uses: Uses
    pickup: Pickup
    lending: Lending

    def __post_init__(self) -> None:
        self._turn = threading.Lock()
        self._resumed_unreported = self._owes_snapshot = False
        # Held by whoever writes to the vector index, which an erasure throws away.
        self.index_turn = threading.Lock()
        # Before anything is served from a palace that was restored.
        replay.catch_up(self.palace)

    def run(self, order: Order, *, confirmed: bool) -> Erased:
        with self._turn:
            self._finish(resumed=True)
            warnings = self._let_jobs_run(_QUEUE_S if confirmed else _QUEUE_FOR_PREVIEW_S)
            # A call that a crash cut off is sent again, and would otherwise hear only that nothing matches.
            if self._resumed_unreported:
                self._resumed_unreported = False
                warnings.append("an erasure that was cut off has been finished, and is not counted here")
            self.uses.store()
            aside, deletions = set_aside.survey(self.home, order)
            with self.palace.database.reading() as db:
                chosen = selection.select(db, order, self._pause, unknown_ids_pass=bool(aside))
                others, quoted = records.survey(db, order)
                if not (chosen.entries or others or aside or warnings):
                    self._refuse_a_miss(db, order)
                warnings += hints.copies(db, order, chosen) + deletions
                if self.settings.postgres_url:
                    # `exclude` may have changed since the worker started.
                    warnings += joining.reach(db, chosen.wings, Exclusion(for_worker(self.home).exclude))
            if confirmed and (chosen.entries or order.action != "prune"):
                steps.begin(self.palace, order, chosen)
                try:
                    warnings += self._finish(resumed=False)
                finally:
                    self.chores.wake()
        if confirmed:
            self.events.emit(
                "tool", "erasure_completed", None, action=order.action, drawers=chosen.wings.total()
            )
        return Erased(
            done=confirmed,
            drawers=chosen.wings.total(),
            wings=dict(chosen.wings.most_common()),
            sessions=len(chosen.sessions),
            records=others + Counter({"labels": chosen.labels, "palaces set aside": aside}),
            # Whatever prints the result may be a session that is being captured.
            samples=[] if confirmed else chosen.samples,
            record_samples=[] if confirmed else quoted,
            out_of_reach=OUT_OF_REACH,
            warnings=warnings,
        )

    def resume(self) -> bool:
        """The chore that finishes an erasure which a crash or a failure cut off, and replaces the snapshots."""
        if steps.unfinished(self.palace)[0]:
            with self._turn:
                self._finish(resumed=True)
            self.chores.wake()
        return self._renew_snapshot()

    @contextmanager
    def from_elsewhere(self) -> Iterator[None]:
        """Give the turn to erasures that another machine made. `resume` finishes what they leave under way."""
        with self._turn:
            self._finish(resumed=True)
            yield

    def _drop_snapshots(self) -> None:
        self._owes_snapshot |= snapshots.drop_all(self.home)

    def _renew_snapshot(self) -> bool:
        """Nobody waits for it, and it gives way to the next erasure. Return whether it is still owed."""
        if not self._owes_snapshot:
            return False
        with self._turn:
            self._owes_snapshot = False
        try:
            snapshots.take(self.home, give_up=self._turn.locked)
        except (OSError, sqlite3.DatabaseError) as error:
            # After any other failure one is due, so the schedule tries again and reports the cause.
            self._owes_snapshot |= getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT
        return self._owes_snapshot

    def _refuse_a_miss(self, db: sqlite3.Connection, order: Order) -> None:
        """What is forgotten already is no mistake: the call may be a repeat."""
        names = [("session", order.session), *(("drawer", name) for name in order.drawer_ids)]
        is_repeat = any(tombstones.has_name(db, *name) for name in names)
        if order.action == "forget" and not (is_repeat or waiting_jobs.may_hold(self.home, order)):
            raise StillroomError(hints.why_nothing(db, order))

    def _finish(self, *, resumed: bool) -> list[str]:
        under_way, order = steps.unfinished(self.palace)
        warnings = []
        if order:
            waiting_jobs.drop_unreadable(self.home, self.palace.database, order)
            steps.remove_text(self.palace, order, self._pause)
            if steps.remove_vectors(self.palace, self._pause) or resumed:
                with self.index_turn:
                    self.palace.index.discard()
            self.lending.call_in()
            steps.merge_keywords(self.palace, self._pause)
            logs.scrub(self.palace, self.home, order, self._pause)
            warnings = waiting_jobs.scrub(self.home, self.palace.database, self.settings, order)
            with self.palace.database.reading() as db:
                warnings += handoffs.scrub(db, order, wings.folders(db))
            if self.settings.chroma_url:
                warnings.append(
                    "the Chroma server's files may keep vectors of the text, though never the text"
                )
            set_aside.scrub(self.palace, self.home, order, self._pause)
            steps.drop_order(self.palace)
        if under_way:
            self._pause()
            makes_room = order is not None and order.action == "prune"
            steps.rewrite_file(self.palace, self._drop_snapshots, shrink=makes_room)
            self._resumed_unreported = resumed and not (order and order.replayed)
        return warnings

    def _let_jobs_run(self, patience_s: float) -> list[str]:
        """File what was said before now, so that it is chosen with the rest. Warn of what could not be."""
        queue, deadline = self.queue, time.monotonic() + patience_s
        while (is_masking := late_captures.under_way(self.home)) and time.monotonic() < deadline:
            time.sleep(_MASKING_POLL_S)
        queue.nudge()
        # In this order, since captures and the pickup hand work to the bulk queue.
        captured = queue.await_earlier_jobs(jobs.LIVE, deadline) and not is_masking
        # On a full disk it cannot be queued, and erasing is a way to make room.
        with suppress(OSError):
            self.pickup.scan(quiet_s=0)
        warnings = []
        if not (captured and queue.await_earlier_jobs(jobs.BULK, deadline)):
            warnings.append("an import is still running, and what it has yet to read is not covered")
        if queue.state().backend == "spool" and queue.redis_is_out:
            warnings.append("Redis does not answer, and what the jobs in it have yet to read is not covered")
        if failed := waiting_jobs.dead_readers(self.home):
            warnings.append(
                f"failed jobs that name files to read are not covered ({failed}); retry them, then do this again"
            )
        return warnings

    def _pause(self) -> None:
        time.sleep(_GAP_S)
        self.foreground.give_way()
