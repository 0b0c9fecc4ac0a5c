"""A dramatiq broker over the spool folder."""

import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from dramatiq import Broker, Consumer, Message, Middleware

from stillroom_events.home import Home, remove
from stillroom_events.wire import jobs, spool
from stillroom_workers.queueing.consumer import SingleJobConsumer
from stillroom_workers.queueing.dead_letters import DeadLetters

# Hooks nudge the worker, so this only bounds the wait when a nudge is lost.
_POLL_S = 1.0


class SpoolBroker(Broker):
    def __init__(self, home: Home, dead_letters: DeadLetters, middleware: list[Middleware]) -> None:
        super().__init__(middleware=middleware)
        self._home, self._dead_letters = home, dead_letters
        self._arrivals = {queue: threading.Event() for queue in jobs.QUEUES}

    def declare_queue(self, queue_name: str) -> None:
        self.queues[queue_name] = None

    def enqueue(self, message: Message[Any], *, delay: int | None = None) -> Message[Any]:
        spool.put(self._home, message.queue_name, message.encode(), delay or 0)
        self.nudge()
        return message

    def consume(self, queue_name: str, prefetch: int = 1, timeout: int = 30000) -> Consumer:
        return _SpoolConsumer(self._home, queue_name, self._dead_letters, self._arrivals[queue_name])

    def nudge(self) -> None:
        for arrival in self._arrivals.values():
            arrival.set()

    def backlog(self, queue: str) -> tuple[int, float | None]:
        """Return how many jobs are unfinished, and since when the oldest has waited."""
        paths = spool.waiting(self._home, queue)
        return len(paths), spool.due_at(paths[0]) or None if paths else None


class _SpoolConsumer(SingleJobConsumer):
    def __init__(self, home: Home, queue: str, dead_letters: DeadLetters, arrival: threading.Event) -> None:
        super().__init__(queue, dead_letters)
        self._home, self._arrival = home, arrival
        self._due: deque[str] = deque()

    def fetch(self) -> tuple[str, bytes] | None:
        if not self._due:
            self._arrival.clear()
            now, paths = time.time(), spool.waiting(self._home, self.queue)
            self._due.extend(path for path in paths if spool.due_at(path) <= now)
            if not self._due:
                self._arrival.wait(min(spool.due_at(paths[0]) - now, _POLL_S) if paths else _POLL_S)
                return None
        path = self._due.popleft()
        try:
            return path, Path(path).read_bytes()
        except FileNotFoundError:
            return None

    def delete(self, receipt: str) -> None:
        remove(receipt)
