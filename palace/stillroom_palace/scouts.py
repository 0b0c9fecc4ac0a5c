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
from multiprocessing.connection import wait
from queue import Queue
from typing import Any, TypeVar

from stillroom_events import __version__
from stillroom_palace.model.foresight import Known, knowing

Report = TypeVar("Report")

# More could not keep the one writer busier.
_MOST = 3
# A scout holds at most so many pieces of its reports for the writer, which bounds its memory.
_LEAD, _PIECE_BYTES = 64, 250_000
# Loaded before a scout reports for work, since the writer waits for an errand.
_ERRANDS = ("stillroom_palace.transfer.scouting", "stillroom_palace.transfer.agents.claude_code")
# The writer may be holding the palace's lock while it waits.
_SILENCE_S = 2.0
_IDLE_S, _RETRY_S = 3.0, 60.0


class Scout:
    def __init__(self) -> None:
        self._line, theirs = socket.socketpair()
        with theirs:
            # In its own session, so that Ctrl-C reaches the worker alone. It ends when the line closes.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._line.settimeout(_SILENCE_S)
        self._inbox = self._line.makefile("rb")
        self._has_reported = self.is_busy = self.has_ended = False
        # Why it was given up, unless it was simply dismissed.
        self.fault = ""

    def is_ready(self) -> bool:
        if not (self._has_reported or self.has_ended) and wait([self._line], 0):
            self._has_reported = True
            # After an upgrade beside a running worker, it would read by other rules.
            if self._receive() != __version__:
                self.end("it is of another version")
        return self._has_reported and not self.has_ended

    def send(self, errand: Callable[..., Iterable[Report]], *arguments: object) -> Iterator[Report]:
        """Start an errand, and return its reports. They end early if it fails."""
        self.is_busy = True
        try:
            self._line.sendall(pickle.dumps((errand, arguments)))
        except OSError:
            self.end("it took no errand")
        return self._reports()

    def end(self, fault: str = "") -> None:
        """Any thread may call this."""
        if not self.has_ended:
            self.has_ended, self.fault = True, fault
            self._process.kill()
            self._process.wait()

    def close(self) -> None:
        self.end()
        self._inbox.close()
        self._line.close()

    def _reports(self) -> Iterator[Any]:
        while not self.has_ended and (report := self._receive()) is not None:
            yield report
        self.is_busy = False

    def _receive(self) -> Any:
        try:
            return pickle.load(self._inbox)
        except TimeoutError:
            self.end("it fell silent")
        except (EOFError, OSError, pickle.UnpicklingError):
            self.end("it died")
        return None


class Scouts:
    """They start when first asked for, and nobody waits for that."""

    def __init__(self, count: int = 0, on_loss: Callable[[str], None] = lambda fault: None) -> None:
        """With a `count` of 0, all is done in this process."""
        self._count, self._on_loss = count, on_loss
        self._all: list[Scout] = []
        self._turn = threading.Lock()
        self._not_before = self._last_lent = 0.0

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
            self._last_lent = time.monotonic()
            self._clear_up()
            self._turn.release()

    def foresee(self, function: Callable[..., object], calls: Iterable[tuple[object, ...]]) -> Known:
        """Share out the calls of a foreseeable function. `calls` is read only if the scouts are ready."""
        with self.borrowed() as ready:
            listed = list(calls) if ready else []
            errands = [
                scout.send(_foresee, function, listed[n :: len(ready)]) for n, scout in enumerate(ready)
            ]
            return {key: found for reports in errands for known in reports for key, found in known.items()}

    def dismiss(self) -> None:
        """End them, also at work. That frees their memory, and the text that they have read."""
        for scout in list(self._all):
            scout.end()
        if self._turn.acquire(blocking=False):
            self._clear_up()
            self._turn.release()

    def dismiss_if_idle(self) -> None:
        if not self._turn.locked() and time.monotonic() - self._last_lent > _IDLE_S:
            self.dismiss()

    def _fill_up(self) -> None:
        try:
            while len(self._all) < self._count and time.monotonic() >= self._not_before:
                self._all.append(Scout())
        except OSError as error:
            self._note_loss(f"it could not start ({error.strerror})")

    def _clear_up(self) -> None:
        # One whose errand was abandoned would give its reports to the next.
        for scout in [scout for scout in self._all if scout.has_ended or scout.is_busy]:
            scout.close()
            self._all.remove(scout)
            if scout.fault:
                self._note_loss(scout.fault)

    def _note_loss(self, fault: str) -> None:
        self._not_before = time.monotonic() + _RETRY_S
        # A full disk must not keep the others from being lent again.
        with suppress(OSError):
            self._on_loss(fault)


def worth_having() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST) if cores > 1 else 0


def _foresee(function: Callable[..., object], calls: Iterable[tuple[object, ...]]) -> Generator[Known]:
    with knowing({}) as known:
        for arguments in calls:
            function(*arguments)
    yield known


def _serve(line: socket.socket) -> None:
    inbox, outbox = line.makefile("rb"), Queue[bytes](_LEAD)

    def post(report: object) -> None:
        whole = pickle.dumps(report)
        for start in range(0, len(whole), _PIECE_BYTES):
            outbox.put(whole[start : start + _PIECE_BYTES])

    def deliver() -> None:
        with suppress(OSError):
            while True:
                line.sendall(outbox.get())
        os._exit(0)

    for name in _ERRANDS:
        importlib.import_module(name)
    threading.Thread(target=deliver, daemon=True).start()
    post(__version__)
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            errand, arguments = pickle.load(inbox)
            # The writer does the rest. If the fault lies in a file, it meets that too and names it.
            with suppress(Exception):
                for report in errand(*arguments):
                    post(report)
            post(None)


if __name__ == "__main__":
    os.nice(5)
    sys.setswitchinterval(0.001)
    gc.set_threshold(20_000)
    _serve(socket.socket(fileno=int(sys.argv[1])))
