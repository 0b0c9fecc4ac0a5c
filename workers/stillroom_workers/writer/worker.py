"""The worker that holds the palace: its parts, the order they start in, and the order they stop in."""

import sqlite3
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from stillroom_events import __version__
from stillroom_events.home import Home
from stillroom_events.operations import OPERATIONS
from stillroom_palace.palace import Palace
from stillroom_palace.scouts import Scouts, worth_having
from stillroom_palace.upkeep.timetable import Timetable
from stillroom_workers.events import EventLog
from stillroom_workers.intake import discovery, parcels
from stillroom_workers.intake.intake import Intake
from stillroom_workers.intake.pickup import Pickup
from stillroom_workers.models.embedding import Backfill
from stillroom_workers.models.loaded import Models
from stillroom_workers.postgres.sharing import Sharing
from stillroom_workers.queueing.job_queue import Actor, JobQueue
from stillroom_workers.runtime import memory
from stillroom_workers.runtime.chores import Chores, Foreground
from stillroom_workers.runtime.live_settings import LiveSettings
from stillroom_workers.runtime.server import Envelope, Report, Server
from stillroom_workers.writer import damage, waking, wing_names
from stillroom_workers.writer.actors import Actors
from stillroom_workers.writer.deriving import Deriving
from stillroom_workers.writer.erasing.eraser import Eraser
from stillroom_workers.writer.handlers.call import Call
from stillroom_workers.writer.health import Health
from stillroom_workers.writer.lending import Lending
from stillroom_workers.writer.outlook import for_agent, for_person
from stillroom_workers.writer.upkeep import Upkeep, Uses

_CHECK_S = 2.0
_FIRST_CALLER_S = 0.08
_FIRST_ANSWER_S = 1.5
_MODEL_ALONE_S = 1.5


class Worker:
    # Only a new process image is rid of native libraries and a fragmented heap. It loads no model until asked.
    starts_idle = ended_idle = False

    def __init__(self, home: Home, clock: Callable[[], float] = time.time) -> None:
        self.home = home
        self.settings = LiveSettings(home)
        settings = self.settings.at_start
        self.events = events = EventLog(home, self.settings.latest_valid)
        self.foreground = foreground = Foreground()
        self.chores = chores = Chores(foreground, events)
        self._stopping = threading.Event()
        scouts = Scouts(
            worth_having(), lambda fault: events.problem("chore_failed", chore="scout", reason=fault)
        )
        damage.check_log(home)
        with damage.noticed(home):
            self.palace = palace = Palace(
                home,
                embed_roles=settings.embed_roles,
                chroma_url=settings.chroma_url,
                scouts=scouts,
            )
        self.database = palace.database
        self.queue = queue = JobQueue(home, settings, events, palace.id)
        self._intake = intake = Intake(
            home, self.settings, events, queue, palace.database, foreground, scouts
        )
        self._models = models = Models(palace, settings, events, on_ready=chores.wake)
        self._lending = lending = Lending(palace, queue.shared, settings, events, chores.wake)
        self._uses = uses = Uses(palace, clock, chores)
        self.upkeep = upkeep = Upkeep(
            palace, Timetable(palace, settings.schedules()), clock, events, foreground
        )
        model, pickup = models.embedding, Pickup(intake)
        backfill = Backfill(palace, events, lending.for_writer)
        eraser = Eraser(home, settings, palace, events, queue, foreground, chores, uses, pickup, lending)
        chores.add("erasure", eraser.resume)
        self._deriving = Deriving(palace, intake, chores, model, backfill, eraser.index_turn)
        chores.add("lending", lambda: model.ready() is not None and lending.lend())
        chores.add("picking up transcripts", pickup.step)
        self._sharing = sharing = Sharing(home, palace, self.settings, events)
        self._start_sharing = partial(
            sharing.start, eraser.from_elsewhere, chores.wake, lambda: not (model.failure or backfill.failure)
        )
        self.health = Health(
            home, self.settings, palace, queue, chores, model, backfill, lending, upkeep, sharing
        )
        offered = (queue, chores, intake, models, uses, upkeep, eraser, self._deriving, self.health, sharing)
        self.parts: dict[type, object] = {type(part): part for part in offered}

    def run(self, in_charge: Callable[[], bool]) -> None:
        """Work until asked to stop, or no longer in charge of the home. The caller must then end the process."""
        if self.starts_idle:
            self._models.start_resting()
        else:
            # At once, since it hardly needs the GIL and a first search would wait for it.
            threading.Thread(target=self._models.load_vectors, name="vectors", daemon=True).start()
        server = Server(
            self.home,
            self.settings,
            self.events,
            answer=self.answer,
            nudge=self.queue.nudge,
            request_stop=self.request_stop,
        )
        try:
            parcels.adopt(self.home)
            self.queue.start(self._actors(), in_charge)
            self._prepare()
            server.start()
            self.events.emit("worker", "worker_started", None, version=__version__)
            self._start_background()
            # Without its socket or its lock, as when the home is deleted, nobody could reach or stop this worker.
            while not self._stopping.wait(_CHECK_S) and server.reachable and in_charge():
                # A file that was lost takes no more writes. The next worker opens what is there now.
                if self.settings.need_restart() or not self.database.is_in_place():
                    break
                self._look_around()
                if not server.calls and self._has_memory_to_shed() and not self._stopping.is_set():
                    self.ended_idle = True
                    break
        finally:
            server.turn_callers_away()
            self._stop()

    def request_stop(self) -> None:
        self._stopping.set()

    def answer(self, envelope: Envelope, report: Report) -> dict[str, Any]:
        call = Call(
            self.home, self.palace, self.settings, self.events, self.foreground, self.parts, envelope, report
        )
        self._sharing.visit(envelope.cwd)
        waking.before(call, self._models)
        with damage.noticed(self.home):
            arguments = wing_names.translated(call, envelope.op, envelope.arguments)
            return (for_agent if envelope.agent else for_person)(call, envelope.op, arguments)

    def note_replaced(self, pid: int) -> None:
        """This process has taken over from one that had stalled."""
        self.events.problem("worker_replaced", reason="it had stalled", pid=pid)
        self.health.replaced = pid, time.monotonic()

    def _actors(self) -> Mapping[str, Actor]:
        actors = Actors(self.palace, self._intake, self._models, self.chores).by_name()
        actors |= self.upkeep.actors(discover=partial(discovery.import_new, self._intake))
        actors["store_vectors"] = self._lending.take_back
        return {name: damage.noticed(self.home)(actor) for name, actor in actors.items()}

    def _prepare(self) -> None:
        self.health.log_lost_palace(self.events)
        for operation in OPERATIONS.values():
            if not operation.local:
                operation.prepare()

    def _look_around(self) -> None:
        self.queue.keep_redis_up()
        self._lending.look_around()
        if self.palace.index.in_doubt():
            self._deriving.indexing.wake()
        self.palace.scouts.dismiss_if_idle()
        if self._models.rest_if_idle() | self.chores.have_just_settled():
            memory.release_unused()

    def _has_memory_to_shed(self) -> bool:
        quiet = self._models.have_left_traces and self.chores.settled and not self._intake.imports
        return quiet and not self.queue.state().pending and self._models.have_left_traces

    def _start_background(self) -> None:
        """Start what no first answer needs, after the caller who started this worker has had theirs."""
        self._stopping.wait(_FIRST_CALLER_S)
        self.foreground.give_way(_FIRST_ANSWER_S)
        self._models.start()
        self._start_sharing()
        # A first search is waiting for the model, which would load half as fast beside the rest.
        self._models.embedding.ready(_MODEL_ALONE_S)
        self.chores.start()
        from stillroom_workers.writer import schedule

        schedule.start(self._intake, self.upkeep, self.chores, self.health)

    def _stop(self) -> None:
        self._sharing.stop()
        self._deriving.indexing.stop(patience_s=2)
        # Never released: the other threads stop at their next write, between two transactions.
        self.palace.database.write_lock.acquire()
        # A full disk must not keep the worker from stopping.
        with suppress(sqlite3.Error):
            self._uses.store()
        self.queue.stop(vacate_redis=self.settings.need_restart())
        self.palace.close()
