"""What a home's one background process is made of, whether it holds the palace or relays to it."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from stillroom_events import __version__
from stillroom_events.home import Home
from stillroom_palace.store.database import Database
from stillroom_workers.events import EventLog
from stillroom_workers.queueing.job_queue import Actor, JobQueue
from stillroom_workers.runtime.chores import Chores, Foreground
from stillroom_workers.runtime.live_settings import LiveSettings
from stillroom_workers.runtime.server import Envelope, Report, Server

_CHECK_S = 2.0


class Daemon(ABC):
    # It holds, among other things, how far each transcript has been read.
    database: Database
    queue: JobQueue
    # Only a new process image is rid of native libraries and a fragmented heap. It loads no model until asked.
    starts_idle = ended_idle = False

    def __init__(self, home: Home) -> None:
        self.home = home
        self.settings = LiveSettings(home)
        self.events = EventLog(home, self.settings.latest_valid)
        self.foreground = Foreground()
        self.chores = Chores(self.foreground, self.events)
        self._stopping = threading.Event()

    def run(self, in_charge: Callable[[], bool]) -> None:
        """Work until asked to stop, or no longer in charge of the home. The caller must then end the process."""
        server = Server(
            self.home,
            self.settings,
            self.events,
            answer=self.answer,
            nudge=self.queue.nudge,
            request_stop=self.request_stop,
        )
        try:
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

    def note_replaced(self, pid: int) -> None:
        """This process has taken over from one that had stalled."""
        self.events.problem("worker_replaced", reason="it had stalled", pid=pid)

    def _has_memory_to_shed(self) -> bool:
        return False

    @abstractmethod
    def answer(self, envelope: Envelope, report: Report) -> dict[str, Any]:
        """Return an operation's result."""

    @abstractmethod
    def _actors(self) -> Mapping[str, Actor]: ...

    @abstractmethod
    def _prepare(self) -> None:
        """Do what the first caller should not have to wait for."""

    @abstractmethod
    def _start_background(self) -> None: ...

    @abstractmethod
    def _look_around(self) -> None:
        """Runs every few seconds."""

    @abstractmethod
    def _stop(self) -> None: ...
