"""The running worker: its parts, the order they start in, and the order they stop in."""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from stillroom_events import __version__
from stillroom_events.home import Home
from stillroom_events.operations import OPERATIONS
from stillroom_palace import derived
from stillroom_palace.palace import Palace
from stillroom_palace.upkeep.timetable import Timetable
from stillroom_palace.vectors.embedding import Embedder
from stillroom_palace.vectors.index import IndexDamaged
from stillroom_workers import judges, memory, upkeep
from stillroom_workers.actors import ACTORS
from stillroom_workers.chores import Chore, Foreground
from stillroom_workers.embedding import Backfill, Guarded
from stillroom_workers.erasing.eraser import Eraser
from stillroom_workers.events import EventLog
from stillroom_workers.imports import Import
from stillroom_workers.live_settings import LiveSettings
from stillroom_workers.model import LowPriority, Model, cross_encoder, load_embedder
from stillroom_workers.pickup import Pickup
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.server import Server

_CHECK_S = 2.0
_FIRST_CALLER_S = 0.08
_FIRST_ANSWER_S = 1.5
_DURING_IMPORT_S = 2.0


class Worker:
    def __init__(self, home: Home, clock: Callable[[], float] = time.time) -> None:
        self.home, self.clock = home, clock
        self.settings = LiveSettings(home)
        self.events = EventLog(home, self.settings.latest_valid)
        self.palace = Palace(home, embed_roles=self.settings.at_start.embed_roles)
        self.queue = JobQueue(home, self.settings.at_start, self.events)
        self.model = Model(
            self._load_embedder,
            self.events,
            title="the embedding model",
            without_it="search uses keywords only",
            on_ready=self.wake_chores,
        )
        name = self.settings.at_start.rerank_model
        self.reranker = cross_encoder(name, self.events, "nothing is reranked") if name else None
        self.judge = judges.configured(self.settings.at_start, self.events)
        self.foreground = Foreground()
        self.imports: dict[str, Import] = {}
        # The stalled worker that this one took over from, and when.
        self.replaced: tuple[int, float] | None = None
        self.backfill = Backfill(self.palace, self.events)
        self._indexing = self._deriving("vector indexing", self._index)
        self.timetable = Timetable(self.palace, self.settings.at_start.schedules())
        self.uses = upkeep.Uses(self.palace, clock, lambda: recording.wake())
        recording: Chore = Chore("recording uses", self.uses.store, self.foreground, self.events)
        self.curation = self._deriving("curation", partial(derived.catch_up, self.palace))
        self.eraser = Eraser(self)
        self.chores = [
            Chore("erasure", self.eraser.resume, self.foreground, self.events),
            self.curation,
            recording,
            self._deriving("embedding", self._embed),
            self._indexing,
            Chore("picking up transcripts", Pickup(self).step, self.foreground, self.events),
        ]
        self._server = Server(self)
        self._stopping = threading.Event()
        self._has_worked = False

    def run(self) -> None:
        """Work until asked to stop. The caller must then end the process."""
        # At once, since it hardly needs the GIL and a first search would wait for it.
        threading.Thread(target=self._load_vectors, name="vectors", daemon=True).start()
        try:
            self.queue.start({name: partial(actor, self) for name, actor in (ACTORS | upkeep.ACTORS).items()})
            for operation in OPERATIONS.values():
                if not operation.local:
                    operation.prepare()
            self._server.start()
            self.events.emit("worker", "worker_started", None, version=__version__)
            self._start_background()
            # Without its socket, as when the home is deleted, nobody could reach or stop this worker.
            while (
                not self._stopping.wait(_CHECK_S)
                and self._server.reachable
                and not self.settings.need_restart()
            ):
                self.queue.keep_redis_up()
                if self.palace.index.in_doubt():
                    self._indexing.wake()
                if self._has_worked and all(chore.settled for chore in self.chores):
                    self._has_worked = False
                    memory.release_unused()
        finally:
            self._stop()

    def request_stop(self) -> None:
        self._stopping.set()

    def wake_chores(self) -> None:
        self._has_worked = True
        for chore in self.chores:
            chore.wake()

    def _start_background(self) -> None:
        """Start what no first answer needs, after the caller who started this worker has had theirs."""
        self._stopping.wait(_FIRST_CALLER_S)
        self.foreground.give_way(_FIRST_ANSWER_S)
        self.model.start()
        for optional in (self.reranker, self.judge):
            if optional:
                optional.start()
        for chore in self.chores:
            chore.start()
        from stillroom_workers import schedule

        schedule.start(self)

    def _load_embedder(self, download: bool) -> Embedder:
        name = self.settings.at_start.embedding_model
        embedder = load_embedder(name, download=download)
        # Only now, so that a mistyped name costs no vector.
        self.palace.use_model(name, embedder)
        self._load_vectors()
        return Guarded(embedder)

    def _load_vectors(self) -> None:
        with self.palace.database.reading() as db:
            self.palace.matrix.catch_up(db)

    def _deriving(self, name: str, step: Callable[[], bool]) -> Chore:
        def quiet_step() -> bool:
            # Someone is waiting for keywords. A trickle still serves live captures.
            deadline = time.monotonic() + _DURING_IMPORT_S
            while self.imports and time.monotonic() < deadline:
                time.sleep(0.1)
            with self.palace.database.redoable():
                return step()

        return Chore(name, quiet_step, self.foreground, self.events)

    def _embed(self) -> bool:
        if (embedder := self.model.ready()) and self.backfill.step(LowPriority(embedder)):
            self._indexing.wake()
            self.curation.wake()
            return True
        return False

    def _index(self) -> bool:
        try:
            with self.eraser.index_turn:
                return self.model.ready() is not None and self.palace.index.catch_up(may_rest=True)
        except IndexDamaged as damage:
            self.events.problem("index_damaged", reason=str(damage))
            raise

    def _stop(self) -> None:
        if self._server.reachable:
            self._server.turn_callers_away()
        self._indexing.stop(patience_s=2)
        # Never released: the other threads stop at their next write, between two transactions.
        self.palace.database.write_lock.acquire()
        # A full disk must not keep the worker from stopping.
        with suppress(sqlite3.Error):
            self.uses.store()
        self.queue.stop(vacate_redis=self.settings.need_restart())
        self.palace.close()
