"""Scouts: child processes that read ahead of the writer, so that bulk work has more than one core.

They write nothing. Whatever a scout does not deliver, for any reason, the writer works out itself.
"""

import gc
import importlib
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from queue import Queue
from typing import Any, TypeVar

from stillroom_events import __version__
from stillroom_palace.model.foresight import Known, knowing

Report = TypeVar("Report")

# More could not keep the one writer busier.
_MOST = 3
# The reports that a scout holds for the writer, which bounds its memory.
_LEAD = 64
# Loaded before a scout reports for work, since the writer waits for an errand.
_ERRANDS = ("stillroom_palace.transfer.scouting", "stillroom_palace.transfer.agents.claude_code")
_SILENCE_S, _RETRY_S = 20.0, 60.0


class Scout:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        self._line = Connection(ours.detach())
        with theirs:
            # In its own session, so that Ctrl-C reaches the worker alone. It ends when the line closes.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._has_reported = self.is_busy = False

    @property
    def is_lost(self) -> bool:
        return self._line.closed

    def is_ready(self) -> bool:
        if not (self._has_reported or self.is_lost) and self._line.poll():
            # After an upgrade beside a running worker, it would read by other rules.
            self._has_reported = self._receive() == __version__
            if not self._has_reported:
                self.dismiss()
        return self._has_reported and not (self.is_lost or self.is_busy)

    def send(self, errand: Callable[..., Iterable[Report]], *arguments: object) -> Iterator[Report]:
        """Start an errand, and return its reports. They end early if it fails."""
        self.is_busy = True
        try:
            self._line.send((errand, arguments))
        except OSError:
            self.dismiss()
        return self._reports()

    def dismiss(self) -> None:
        self._line.close()
        self._process.kill()
        self._process.wait()

    def _reports(self) -> Iterator[Any]:
        while (report := self._receive()) is not None:
            yield report
        self.is_busy = False

    def _receive(self) -> Any:
        with suppress(EOFError, OSError):
            if self._line.poll(_SILENCE_S):
                return self._line.recv()
        self.dismiss()
        return None


class Scouts:
    """They start when first asked for, and nobody waits for that."""

    def __init__(self, count: int = 0) -> None:
        """With a `count` of 0 all is done in this process."""
        self._count = count
        self._all: list[Scout] = []
        self._turn = threading.Lock()
        self._not_before = 0.0

    @contextmanager
    def borrowed(self) -> Iterator[list[Scout]]:
        """Lend them all, or none if they are not ready."""
        if not self._turn.acquire(blocking=False):
            yield []
            return
        try:
            self._fill_up()
            yield list(self._all) if all(map(Scout.is_ready, self._all)) else []
        finally:
            # One whose errand was abandoned would give its reports to the next.
            for scout in [scout for scout in self._all if scout.is_busy and not scout.is_lost]:
                scout.dismiss()
                self._all.remove(scout)
            self._turn.release()

    def foresee(self, function: Callable[..., object], calls: Iterable[tuple[object, ...]]) -> Known:
        """Share out the calls of a foreseeable function. `calls` is read only if a scout is ready."""
        with self.borrowed() as ready:
            listed = list(calls) if ready else []
            errands = [
                scout.send(_foresee, function, listed[n :: len(ready)]) for n, scout in enumerate(ready)
            ]
            return {key: found for reports in errands for known in reports for key, found in known.items()}

    def dismiss(self) -> None:
        """End them, unless they are at work. That frees their memory, and any text that they have read."""
        if self._turn.acquire(blocking=False):
            while self._all:
                self._all.pop().dismiss()
            self._turn.release()

    def _fill_up(self) -> None:
        if any(scout.is_lost for scout in self._all):
            self._all = [scout for scout in self._all if not scout.is_lost]
            self._not_before = time.monotonic() + _RETRY_S
        try:
            while len(self._all) < self._count and time.monotonic() >= self._not_before:
                self._all.append(Scout())
        except OSError:
            self._not_before = time.monotonic() + _RETRY_S


def worth_having() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST) if cores > 1 else 0


def _foresee(function: Callable[..., object], calls: Iterable[tuple[object, ...]]) -> Generator[Known]:
    with knowing({}) as known:
        for arguments in calls:
            function(*arguments)
    yield known


def _serve(line: Connection) -> None:
    outbox: Queue[bytes] = Queue(_LEAD)

    def deliver() -> None:
        with suppress(OSError):
            while True:
                line.send_bytes(outbox.get())
        os._exit(0)

    gc.set_threshold(20_000)
    for name in _ERRANDS:
        importlib.import_module(name)
    threading.Thread(target=deliver, daemon=True).start()
    outbox.put(pickle.dumps(__version__))
    with suppress(EOFError, OSError):
        while True:
            errand, arguments = line.recv()
            # The writer meets the same fault, and reports it with its cause.
            with suppress(Exception):
                for report in errand(*arguments):
                    outbox.put(pickle.dumps(report))
            outbox.put(pickle.dumps(None))


if __name__ == "__main__":
    os.nice(5)
    sys.setswitchinterval(0.001)
    _serve(Connection(int(sys.argv[1])))
