"""Background work in small steps, which gives way to anyone who is waiting for an answer."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from stillroom_workers.events import EventLog, describe
from stillroom_workers.queueing.middleware import is_disk_trouble

_LONGEST_COURTESY_S = 0.25
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 300.0
# Space can return at any moment, and trying costs little.
_DISK_RETRY_S = 2.0


class Foreground:
    """Counts the reads and live captures in progress, which bulk work would make several times slower."""

    def __init__(self) -> None:
        self._reads = 0
        self._changed = threading.Condition()

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._changed:
            self._reads += 1
        try:
            yield
        finally:
            with self._changed:
                self._reads -= 1
                self._changed.notify_all()

    def busy(self) -> bool:
        return self._reads > 0

    def give_way(self, at_most_s: float = _LONGEST_COURTESY_S) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._reads, at_most_s)


class Chore:
    """A thread that repeats a step for as long as it finds work, and then sleeps until it is woken."""

    def __init__(self, name: str, step: Callable[[], bool], foreground: Foreground, events: EventLog) -> None:
        self.name = name
        self._step, self._foreground, self._events = step, foreground, events
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._retry = threading.Event()
        # Locks are not fair, so whoever wants the turn first shuts the door on the next step.
        self._door, self._turn = threading.Lock(), threading.Lock()
        self._working = True
        self.times_woken = 0
        self._failures = 0
        self._pause_s = _FIRST_RETRY_S
        self._last_error = ""

    @property
    def settled(self) -> bool:
        """It has nothing to do, or keeps failing."""
        return self.problem is not None or not (self._woken.is_set() or self._working)

    @property
    def problem(self) -> str | None:
        return f"{self.name} keeps failing: {self._last_error}" if self._failures > 2 else None

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()
        self.times_woken += 1

    def try_again(self) -> None:
        """Forget its failures, whose cause has been dealt with, and wake it."""
        self._forget_failures()
        self._retry.set()
        self.wake()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Wait for the step in progress, and let no other begin."""
        with self._door:
            self._turn.acquire()
        try:
            yield
        finally:
            self._turn.release()

    def stop(self, patience_s: float) -> None:
        self._stopping.set()
        self._retry.set()
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join(patience_s)

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._working = True
            self._woken.clear()
            self._foreground.give_way()
            try:
                with self.held():
                    more = self._step()
            except Exception as error:  # noqa: BLE001 - the job boundary
                self._retry.wait(self._note_failure(error))
                self._retry.clear()
                continue
            self._forget_failures()
            if not more and not self._woken.is_set():
                self._working = False
                self._woken.wait()

    def _note_failure(self, error: Exception) -> float:
        """Return how long to pause. Doubling keeps that near the time for which the step has been failing."""
        self._failures, self._last_error = self._failures + 1, describe(error)
        no_space = is_disk_trouble(error)
        if not no_space or self._failures == 1:
            self._events.problem("chore_failed", chore=self.name, reason=self._last_error)
        pause_s = min(self._pause_s, _DISK_RETRY_S) if no_space else self._pause_s
        self._pause_s = min(2 * pause_s, _LONGEST_RETRY_S)
        return pause_s

    def _forget_failures(self) -> None:
        self._failures, self._pause_s = 0, _FIRST_RETRY_S


class Chores:
    """All of a process's chores. Whoever changes the palace wakes them, and need not know which has work."""

    def __init__(self, foreground: Foreground, events: EventLog) -> None:
        self._foreground, self._events = foreground, events
        self.each: list[Chore] = []
        self._have_worked = False

    def add(self, name: str, step: Callable[[], bool]) -> Chore:
        self.each.append(chore := Chore(name, step, self._foreground, self._events))
        return chore

    def start(self) -> None:
        for chore in self.each:
            chore.start()

    def wake(self) -> None:
        self._have_worked = True
        for chore in self.each:
            chore.wake()

    @property
    def settled(self) -> bool:
        return all(chore.settled for chore in self.each)

    @property
    def problems(self) -> list[str]:
        return [chore.problem for chore in self.each if chore.problem]

    def have_just_settled(self) -> bool:
        """True once after each spell of work."""
        if done := self._have_worked and self.settled:
            self._have_worked = False
        return done

    @contextmanager
    def held(self) -> Iterator[None]:
        with ExitStack() as stack:
            for chore in self.each:
                stack.enter_context(chore.held())
            yield
