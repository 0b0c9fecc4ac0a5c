"""The worker that holds the palace: its parts, the order they start in, and the order they stop in."""

import sqlite3
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from stillroom_events.home import Home
from stillroom_events.operations import OPERATIONS
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.index.nearest import IndexDamaged
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.lessons import requests
from stillroom_palace.palace import Palace
from stillroom_palace.transfer import remarking
from stillroom_palace.upkeep.timetable import Timetable
from stillroom_workers.embedder.lending import Lending
from stillroom_workers.intake import capturing
from stillroom_workers.intake.pickup import Pickup
from stillroom_workers.models import judges
from stillroom_workers.models.embedding import Backfill, EmbedderFailed, Guarded
from stillroom_workers.models.model import LowPriority, Model, cross_encoder, load_embedder
from stillroom_workers.queueing.job_queue import Actor, JobQueue
from stillroom_workers.runtime import memory
from stillroom_workers.runtime.chores import Chore
from stillroom_workers.runtime.daemon import Daemon
from stillroom_workers.runtime.server import Envelope
from stillroom_workers.writer import damage, health, upkeep
from stillroom_workers.writer.actors import ACTORS
from stillroom_workers.writer.erasing.eraser import Eraser
from stillroom_workers.writer.handlers.call import Call
from stillroom_workers.writer.outlook import for_agent, for_person

_FIRST_CALLER_S = 0.08
_FIRST_ANSWER_S = 1.5
_MODEL_ALONE_S = 1.5
_DURING_IMPORT_S = 2.0


class Worker(Daemon):
    def __init__(self, home: Home, clock: Callable[[], float] = time.time) -> None:
        super().__init__(home)
        self.clock = clock
        settings = self.settings.at_start
        damage.check_log(home)
        with damage.noticed(home):
            self.palace = Palace(home, embed_roles=settings.embed_roles, chroma_url=settings.chroma_url)
        self.database = self.palace.database
        self.queue = JobQueue(home, settings, self.events, self.palace.id)
        self.model = Model(
            self._load_embedder,
            self.events,
            title="the embedding model",
            without_it="search uses keywords only",
            on_ready=self.wake_chores,
        )
        name = settings.rerank_model
        self.reranker = cross_encoder(name, self.events, "nothing is reranked") if name else None
        self.judge = judges.configured(settings, self.events)
        self.lending = Lending(self.palace, self.queue.shared, settings, self.events, self.wake_chores)
        self.backfill = Backfill(self.palace, self.events, self.lending.for_writer)
        self._indexing = self._deriving("vector indexing", self._index)
        self.timetable = Timetable(self.palace, settings.schedules())
        self.uses = upkeep.Uses(self.palace, clock, lambda: recording.wake())
        recording: Chore = Chore("recording uses", self.uses.store, self.foreground, self.events)
        self.curation = self._deriving("curation", partial(derived.catch_up, self.palace))
        self.pickup = Pickup(self)
        self.eraser = Eraser(self)
        self.chores = [
            Chore("erasure", self.eraser.resume, self.foreground, self.events),
            self._deriving("marking earlier entries", self._remark),
            self.curation,
            recording,
            self._deriving("embedding", self._embed),
            Chore("lending", self._lend, self.foreground, self.events),
            self._indexing,
            Chore("picking up transcripts", self.pickup.step, self.foreground, self.events),
        ]
        self._has_worked = False

    def run(self, in_charge: Callable[[], bool]) -> None:
        # At once, since it hardly needs the GIL and a first search would wait for it.
        threading.Thread(target=self._load_vectors, name="vectors", daemon=True).start()
        super().run(in_charge)

    def answer(self, envelope: Envelope, report: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
        marks = envelope.marks if envelope.relayed else None
        call = Call(self, envelope.settings, envelope.cwd, report, marks, envelope.read_only)
        with damage.noticed(self.home):
            return (for_agent if envelope.agent else for_person)(call, envelope.op, envelope.arguments)

    def wake_chores(self) -> None:
        self._has_worked = True
        super().wake_chores()

    def _actors(self) -> Mapping[str, Actor]:
        return {
            name: damage.noticed(self.home)(partial(actor, self))
            for name, actor in (ACTORS | upkeep.ACTORS).items()
        }

    def _prepare(self) -> None:
        health.log_lost_palace(self)
        self.queue.adopt_outbox()
        for operation in OPERATIONS.values():
            if not operation.local:
                operation.prepare()

    def _look_around(self) -> None:
        self.queue.keep_redis_up()
        self.lending.look_around()
        if self.palace.index.in_doubt():
            self._indexing.wake()
        if self._has_worked and all(chore.settled for chore in self.chores):
            self._has_worked = False
            memory.release_unused()

    def _start_background(self) -> None:
        """Start what no first answer needs, after the caller who started this worker has had theirs."""
        self._stopping.wait(_FIRST_CALLER_S)
        self.foreground.give_way(_FIRST_ANSWER_S)
        self.model.start()
        for optional in (self.reranker, self.judge):
            if optional:
                optional.start()
        # A first search is waiting for the model, which would load half as fast beside the rest.
        self.model.ready(_MODEL_ALONE_S)
        for chore in self.chores:
            chore.start()
        from stillroom_workers.writer import schedule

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
            with damage.noticed(self.home), self.palace.database.redoable():
                return step()

        return Chore(name, quiet_step, self.foreground, self.events)

    def _remark(self) -> bool:
        if more := remarking.catch_up(self.palace, partial(capturing.refusal, self)):
            self.wake_chores()
        return more

    def _embed(self) -> bool:
        if (embedder := self.model.ready()) is None:
            return False
        if more := self.backfill.step(LowPriority(embedder)):
            self._indexing.wake()
        # The backfill reports a model that fails. Until it works again, requests are compared by their words.
        with suppress(EmbedderFailed):
            more = requests.embed_next(self.palace, LowPriority(embedder)) or more
        if more:
            self.curation.wake()
        return more

    def _lend(self) -> bool:
        return self.model.ready() is not None and self.lending.lend()

    def _index(self) -> bool:
        try:
            with self.eraser.index_turn:
                return self.model.ready() is not None and self.palace.index.catch_up(may_rest=True)
        except IndexDamaged as damage:
            self.events.problem("index_damaged", reason=str(damage))
            raise

    def _stop(self) -> None:
        self._indexing.stop(patience_s=2)
        # Never released: the other threads stop at their next write, between two transactions.
        self.palace.database.write_lock.acquire()
        # A full disk must not keep the worker from stopping.
        with suppress(sqlite3.Error):
            self.uses.store()
        self.queue.stop(vacate_redis=self.settings.need_restart())
        self.palace.close()
