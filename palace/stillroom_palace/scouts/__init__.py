"""Scouts: child processes that read ahead of the writer, so that bulk work has more than one core.

They write nothing. Whatever a scout does not deliver, for any reason, the writer works out itself.
"""

import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from multiprocessing.connection import wait
from typing import Any, TypeVar

from stillroom_events import __version__
from stillroom_palace.model.foresight import Known
from stillroom_palace.scouts import errands

Report = TypeVar("Report")

# More could not keep the one writer busier.
_MOST = 3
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
        if not (self._has_reported or self.has_ended) and self.has_news():
            self._has_reported = True
            # After an upgrade beside a running worker, it would read by other rules.
            if self._receive() != __version__:
                self.end("it is of another version")
        return self._has_reported and not self.has_ended

    def has_news(self) -> bool:
        return self.has_ended or bool(wait([self._line], 0))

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
        # What `foresee` has dealt out, what has come of that, and the batch that it last gave results for.
        self._dealt: list[Iterator[Known]] = []
        self._heard: Known = {}
        self._current: tuple[int, Known] | None = None

    @contextmanager
    def borrowed(self, *, spare_a_core: bool = False) -> Iterator[list[Scout]]:
        """Lend them all, or none if they are not ready. A writer with work enough of its own wants one fewer."""
        if not self._turn.acquire(blocking=False):
            yield []
            return
        try:
            self._hear_out()
            self._fill_up(count := max(self._count - spare_a_core, 0))
            yield self._all[:count] if all(map(Scout.is_ready, self._all[:count])) else []
        finally:
            self._last_lent = time.monotonic()
            self._clear_up()
            self._turn.release()

    def foresee(
        self, function: Callable[..., object], batch: int, next_calls: Iterable[tuple[object, ...]]
    ) -> Known:
        """Return a foreseeable function's results for one batch, and have those of the next worked out meanwhile.

        `next_calls` is read only at a new batch, and only if there are scouts.
        """
        if (current := self._current) is None or current[0] != batch:
            # First, so that they need not wait for it.
            listed = list(next_calls) if self._all else []
            with self.borrowed() as ready:
                self._current, self._heard = (current := (batch, self._heard)), {}
                if listed and ready:
                    self._dealt = [
                        scout.send(errands.foresee, function, listed[n :: len(ready)])
                        for n, scout in enumerate(ready)
                    ]
        return current[1]

    def are_behind(self) -> bool:
        """Tell whether the next batch would have to be waited for."""
        if not (self._dealt and self._turn.acquire(blocking=False)):
            return False
        try:
            return not all(map(Scout.has_news, self._all))
        finally:
            self._turn.release()

    @property
    def are_foreseeing(self) -> bool:
        return bool(self._dealt)

    def dismiss(self) -> None:
        """End them, also at work. That frees their memory, and the text that they have read."""
        for scout in list(self._all):
            scout.end()
        self._dealt, self._heard, self._current = [], {}, None
        if self._turn.acquire(blocking=False):
            self._clear_up()
            self._turn.release()

    def dismiss_if_idle(self) -> None:
        if not self._turn.locked() and time.monotonic() - self._last_lent > _IDLE_S:
            self.dismiss()

    def _hear_out(self) -> None:
        dealt, self._dealt = self._dealt, []
        for known in chain.from_iterable(dealt):
            self._heard |= known

    def _fill_up(self, count: int) -> None:
        try:
            while len(self._all) < count and time.monotonic() >= self._not_before:
                self._all.append(Scout())
        except OSError as error:
            self._note_loss(f"it could not start ({error.strerror})")

    def _clear_up(self) -> None:
        # One whose errand was abandoned would give its reports to the next.
        for scout in [scout for scout in self._all if scout.has_ended or (scout.is_busy and not self._dealt)]:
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
