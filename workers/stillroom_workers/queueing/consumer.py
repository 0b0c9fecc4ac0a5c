"""What the Redis and spool consumers share: one job at a time, and never an acknowledgement too early."""

import threading
import time
from abc import abstractmethod
from collections.abc import Iterable

from dramatiq import Consumer, Message, MessageProxy
from dramatiq.errors import ActorNotFound, DecodeError

from stillroom_events.wire.jobs import JOB_FORMAT
from stillroom_workers.events import describe
from stillroom_workers.queueing.dead_letters import DeadLetters

# An option that asks for a job to stay where it is, because nothing can be written just now.
KEEP = "keep"
RETRY_OPTIONS = ("retries", "traceback", "requeue_timestamp")
_KEEP_S = 1.0
_UNKNOWN_ACTOR = "this Stillroom has no such job; upgrade, then retry it"


class SingleJobConsumer(Consumer):
    """Prefetching would let bulk jobs stand in front of a live one, and gains little."""

    def __init__(self, queue: str, dead_letters: DeadLetters) -> None:
        self.queue = queue
        self._dead_letters = dead_letters
        self._free = threading.Semaphore()
        self._receipt = ""

    @abstractmethod
    def fetch(self) -> tuple[str, bytes] | None:
        """Wait a little for the next job, and return its receipt and its message. It stays stored."""

    @abstractmethod
    def delete(self, receipt: str) -> None: ...

    def __next__(self) -> MessageProxy | None:
        self._free.acquire()
        message = None
        try:
            if fetched := self.fetch():
                self._receipt = fetched[0]
                message = self._decode(fetched[1])
        finally:
            if message is None:
                self._free.release()
        return message

    def _decode(self, raw: bytes) -> MessageProxy | None:
        try:
            message = Message.decode(raw)
            if message.options.get("format", JOB_FORMAT) > JOB_FORMAT:
                raise ValueError(
                    "the job has a newer format than this Stillroom reads; upgrade, then retry it"
                )
        except (DecodeError, ValueError, TypeError, AttributeError, RecursionError) as error:
            reason = str(error) if type(error) is ValueError else "the job is not a readable message"
            self._dead_letters.bury(self.queue, "unknown", raw, reason)
            self.delete(self._receipt)
            return None
        message.options.pop("eta", None)
        names = {"message_id": str(message.message_id), "actor_name": str(message.actor_name)}
        return MessageProxy(message.copy(queue_name=self.queue, **names))

    def ack(self, message: MessageProxy) -> None:
        try:
            if message.options.pop(KEEP, False):
                time.sleep(_KEEP_S)
            else:
                self.delete(self._receipt)
        finally:
            self._free.release()

    def nack(self, message: MessageProxy) -> None:
        for option in RETRY_OPTIONS:
            message.options.pop(option, None)
        error = message._exception
        reason = _UNKNOWN_ACTOR if isinstance(error, ActorNotFound) else describe(error)
        try:
            self._dead_letters.bury(self.queue, message.actor_name, message.encode(), reason)
        except OSError:
            message.options[KEEP] = True
        self.ack(message)

    def requeue(self, messages: Iterable[MessageProxy]) -> None:
        """Nothing to do: a job stays stored until it is deleted."""
