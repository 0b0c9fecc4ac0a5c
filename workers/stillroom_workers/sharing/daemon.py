"""The running relay. Hooks and commands use it just as they would the writer."""

import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from stillroom_events import operations
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, probes
from stillroom_events.wire import jobs
from stillroom_palace.store.database import Database
from stillroom_workers.intake import capturing, handoff, mining, pruning
from stillroom_workers.intake.capturing import Capture
from stillroom_workers.intake.intake import Intake
from stillroom_workers.intake.parcels import Parcel
from stillroom_workers.intake.pickup import Pickup
from stillroom_workers.queueing.job_queue import Actor, JobQueue
from stillroom_workers.runtime.chores import Chore
from stillroom_workers.runtime.daemon import Daemon
from stillroom_workers.runtime.imports import MineFile
from stillroom_workers.runtime.server import Envelope, Report
from stillroom_workers.sharing.dispatch import Dispatch, Packing
from stillroom_workers.sharing.distant_palace import NOBODY, DistantPalace
from stillroom_workers.sharing.forwarding import RelayedCall
from stillroom_workers.sharing.handlers import HANDLERS, STATUS_S
from stillroom_workers.sharing.handoffs import Handoffs
from stillroom_workers.sharing.outbox import Outbox

_PRUNE_EVERY_S = 600.0


class Relay(Daemon):
    def __init__(self, home: Home) -> None:
        super().__init__(home)
        settings = self.settings.at_start
        for name in ("redis_url", "api_key"):
            if not getattr(settings, name):
                raise StillroomError(f"`server_url` needs the setting `{name}` too")
        # A palace's tables, of which only the cursors are used.
        self.database = Database(home.join("relay.sqlite3"))
        self.queue = JobQueue(home, settings, self.events, palace_id=None)
        self.palace = DistantPalace(self.settings.latest_valid, self.events)
        self.outbox = Outbox(home, settings.redis_url, self.events, lambda: self.sending.wake())
        self.intake = Intake(home, self.settings, self.events, self.queue, self.database, self.foreground)
        self.handoffs = Handoffs(self.intake, self.palace, partial(self.outbox.unsent, self.queue))
        self.sending: Chore = self.chores.add("sending", self.outbox.send_some)
        self.chores.add("reconnecting", self.palace.try_again)
        self.chores.add("picking up transcripts", Pickup(self.intake).step)
        self.chores.add("updating coordination files", self.handoffs.step)
        self.chores.add("pruning the logs", self._prune)
        self._prune_at = 0.0

    def answer(self, envelope: Envelope, report: Report) -> dict[str, Any]:
        if envelope.relayed:
            raise StillroomError(
                "the server at `server_url` is itself a relay; name the palace's own machine"
            )
        operation = operations.named(envelope.op)
        call = RelayedCall(
            self.intake, self.palace, self.outbox, self.handoffs, self.sending, self.chores, envelope, report
        )
        request = operation.parse(envelope.arguments)
        if handler := HANDLERS.get(operation.name):
            return handler(call, request).model_dump()
        return call.forward(operation, request)

    def _actors(self) -> Mapping[str, Actor]:
        return {
            "capture": self._capture,
            "mine_file": self._mine_file,
            "file_parcel": self._pass_on,
            "hand_off": self.handoffs.keep,
        }

    def _capture(self, arguments: dict[str, Any]) -> None:
        job = Capture.model_validate(arguments)
        label = Parcel(session_id=job.session_id, emit_events=job.emit_events)
        if job.session_id.startswith(probes.SESSION_PREFIX):
            probes.answer(self.home, job.session_id, self._try_out(job, label))
            return
        try:
            with self.foreground.reading():
                capturing.take_in(self.intake, job, self._dispatch(jobs.LIVE, label, job.project))
        finally:
            if job.ended:
                self.outbox.put(jobs.LIVE, label.model_copy(update={"ended_at": job.at}))
                if job.handoff:
                    handoff.request(
                        self.queue, job.session_id, job.project, emit_events=job.handoff_emit_events
                    )

    def _mine_file(self, arguments: dict[str, Any]) -> None:
        job = MineFile.model_validate(arguments)
        mining.read_queued(self.intake, job, self._dispatch(jobs.BULK, Parcel(wing=job.wing), job.project))

    def _pass_on(self, arguments: dict[str, Any]) -> None:
        """Send a parcel that this home had yet to file when it held the palace."""
        parcel = Parcel.model_validate(arguments)
        self.outbox.put(jobs.LIVE if parcel.session_id else jobs.BULK, parcel)

    def _dispatch(self, queue: str, label: Parcel, project: str | None) -> Dispatch:
        packing = Packing(self.database, label, partial(self.outbox.put, queue))
        return Dispatch(packing, self.intake.refusal(), project=project, screen=self.intake.screen())

    def _try_out(self, job: Capture, label: Parcel) -> str:
        """Take the doctor's trial through Redis, and see that the server's palace is the one that answers."""
        parcels: list[Parcel] = []
        Dispatch(Packing(self.database, label, parcels.append)).records(capturing.reported(job))
        try:
            writer, outcome = self.outbox.try_out(parcels[0] if parcels else label)
            if self.palace.call("status", {}, NOBODY, STATUS_S)["worker"]["pid"] != writer:
                return "`redis_url` and `server_url` lead to different palaces"
        except StillroomError as error:
            return str(error)
        return outcome

    def _prune(self) -> bool:
        if time.monotonic() >= self._prune_at:
            self._prune_at = time.monotonic() + _PRUNE_EVERY_S
            pruning.prune(self.home, self.settings.at_start)
        return False

    def _prepare(self) -> None:
        """Nothing: the network takes longer than building a validator."""

    def _start_background(self) -> None:
        self.chores.start()

    def _look_around(self) -> None:
        self.chores.wake()

    def _stop(self) -> None:
        # Never released, so that no reader goes on past its last commit.
        self.database.write_lock.acquire()
        self.queue.stop(vacate_redis=False)
