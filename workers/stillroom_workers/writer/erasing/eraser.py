"""One erasure at a time, from its preview to its last step."""

import sqlite3
import threading
import time
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING

from stillroom_events.errors import StillroomError
from stillroom_events.home import snapshots
from stillroom_events.operations.erasure import Erased
from stillroom_events.wire import jobs
from stillroom_palace.erasure import hints, records, replay, selection, steps
from stillroom_palace.erasure.order import Order
from stillroom_palace.handoff import forgetting
from stillroom_palace.store import tombstones, wings
from stillroom_workers.writer.erasing import logs, set_aside, waiting_jobs

if TYPE_CHECKING:
    from stillroom_workers.writer.worker import Worker

OUT_OF_REACH = [
    "the host's own transcripts and other mined files",
    "backups and exports",
    "git's history of coordination files, and what people wrote in them",
]
_QUEUE_S, _QUEUE_FOR_PREVIEW_S = 60.0, 3.0
# The write lock is not fair: without a gap, a waiting writer would never get it.
_GAP_S = 0.002


class Eraser:
    def __init__(self, worker: "Worker") -> None:
        self._worker, self._palace = worker, worker.palace
        self._turn = threading.Lock()
        self._resumed_unreported = False
        # Held by whoever writes to the vector index, which an erasure throws away.
        self.index_turn = threading.Lock()
        # Before anything is served from a palace that was restored.
        replay.catch_up(self._palace)

    def run(self, order: Order, *, confirmed: bool) -> Erased:
        with self._turn:
            self._finish(resumed=True)
            warnings = self._let_jobs_run(_QUEUE_S if confirmed else _QUEUE_FOR_PREVIEW_S)
            # A call that a crash cut off is sent again, and would otherwise hear only that nothing matches.
            if self._resumed_unreported:
                self._resumed_unreported = False
                warnings.append("an erasure that was cut off has been finished, and is not counted here")
            self._worker.uses.store()
            aside, deletions = set_aside.survey(self._worker.home, order)
            with self._palace.database.reading() as db:
                chosen = selection.select(db, order, self._pause, unknown_ids_pass=bool(aside))
                others, quoted = records.survey(db, order)
                if not (chosen.entries or others or aside or warnings):
                    self._refuse_a_miss(db, order)
                warnings += hints.copies(db, order, chosen) + deletions
            if confirmed and (chosen.entries or order.action != "prune"):
                steps.begin(self._palace, order, chosen)
                try:
                    warnings += self._finish(resumed=False)
                finally:
                    self._worker.wake_chores()
        if confirmed:
            self._worker.events.emit(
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
        """The chore that finishes an erasure which a crash or a failure cut off."""
        if steps.unfinished(self._palace)[0]:
            with self._turn:
                self._finish(resumed=True)
            self._worker.wake_chores()
        return False

    def _refuse_a_miss(self, db: sqlite3.Connection, order: Order) -> None:
        """What is forgotten already is no mistake: the call may be a repeat."""
        names = [("session", order.session), *(("drawer", name) for name in order.drawer_ids)]
        is_repeat = any(tombstones.has_name(db, *name) for name in names)
        if order.action == "forget" and not (is_repeat or waiting_jobs.may_hold(self._worker.home, order)):
            raise StillroomError(hints.why_nothing(db, order))

    def _finish(self, *, resumed: bool) -> list[str]:
        under_way, order = steps.unfinished(self._palace)
        warnings = []
        if order:
            waiting_jobs.drop_unreadable(self._worker, order)
            steps.remove_text(self._palace, order, self._pause)
            if steps.remove_vectors(self._palace, self._pause) or resumed:
                with self.index_turn:
                    self._palace.index.discard()
            self._worker.lending.call_in()
            steps.merge_keywords(self._palace, self._pause)
            logs.scrub(self._palace, self._worker.home, order, self._pause)
            warnings = waiting_jobs.scrub(self._worker, order)
            with self._palace.database.reading() as db:
                warnings += forgetting.scrub(db, order, wings.folders(db))
            if self._worker.settings.at_start.chroma_url:
                warnings.append(
                    "the Chroma server's files may keep vectors of the text, though never the text"
                )
            set_aside.scrub(self._palace, self._worker.home, order, self._pause)
            steps.drop_order(self._palace)
        if under_way:
            self._pause()
            steps.rewrite_file(self._palace, lambda: snapshots.start_afresh(self._worker.home))
            self._resumed_unreported = resumed and not (order and order.replayed)
        return warnings

    def _let_jobs_run(self, patience_s: float) -> list[str]:
        """File what was said before now, so that it is chosen with the rest. Warn of what could not be."""
        queue, deadline = self._worker.queue, time.monotonic() + patience_s
        queue.nudge()
        # In this order, since captures and the pickup hand work to the bulk queue.
        captured = queue.await_earlier_jobs(jobs.LIVE, deadline)
        # On a full disk it cannot be queued, and erasing is a way to make room.
        with suppress(OSError):
            self._worker.pickup.scan(quiet_s=0)
        warnings = []
        if not (captured and queue.await_earlier_jobs(jobs.BULK, deadline)):
            warnings.append("an import is still running, and what it has yet to read is not covered")
        if queue.state().backend == "spool" and queue.redis_is_out:
            warnings.append("Redis does not answer, and what the jobs in it have yet to read is not covered")
        if failed := waiting_jobs.dead_readers(self._worker.home):
            warnings.append(
                f"dead letters that name files to read are not covered ({failed}); retry them, then do this again"
            )
        return warnings

    def _pause(self) -> None:
        time.sleep(_GAP_S)
        self._worker.foreground.give_way()
