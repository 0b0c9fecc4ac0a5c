"""The writer's side: sharing the backfill with whichever embedders are running.

A loan is disposable. The drawers stay in the backlog until their vectors are stored, so a loan that is lost
with its embedder, or with Redis, costs only time.
"""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from redis import RedisError

from stillroom_events.settings import WorkerSettings
from stillroom_events.wire import jobs
from stillroom_palace.palace import Palace, model_fingerprint
from stillroom_palace.store import backlog
from stillroom_palace.upkeep import backfill
from stillroom_palace.upkeep.backfill import Batch
from stillroom_workers.events import EventLog
from stillroom_workers.queueing import loans, shared_redis

# One in hand, one fetched ahead and one on its way, so that no embedder waits for the writer.
_LOANS_EACH = 3
_OVERDUE_S = 120.0


@dataclass(frozen=True)
class _Lent:
    batch: Batch
    at: float


class Lending:
    def __init__(
        self,
        palace: Palace,
        client: Any,
        settings: WorkerSettings,
        events: EventLog,
        wake: Callable[[], None],
    ) -> None:
        """`client` is of the shared Redis, or None. `wake` is called when the backfill has more to do."""
        self._palace, self._client, self._settings = palace, client, settings
        self._events, self._wake = events, wake
        self._turn = threading.Lock()
        self._embedders: set[bytes] = set()
        self._lent: dict[str, _Lent] = {}
        # What the writer is embedding, and what it keeps because an embedder failed or died with it.
        self._in_hand: set[int] = set()
        self._kept: set[int] = set()
        # The queue may hold loans that we do not know of, such as an earlier writer's.
        self._queue_is_stale = True

    @property
    def embedders(self) -> int:
        return len(self._embedders)

    def for_writer(self, limit: int) -> Batch:
        """Return the next drawers that the writer is to embed itself."""
        with self._turn, self._palace.database.reading() as db:
            if self._embedders and self._settings.embedders_only:
                rows = backlog.next_among(db, limit, self._kept)
            else:
                rows = backlog.next_up(db, limit, self._out_on_loan())
            self._in_hand = {row["id"] for row in rows}
            if not rows:
                self._kept.clear()
            return Batch.of(db, rows)

    def lend(self) -> bool:
        """Lend one batch if an embedder has room for it, and return whether one was lent."""
        with self._turn:
            if self._queue_is_stale or len(self._lent) >= _LOANS_EACH * len(self._embedders):
                return False
            with self._palace.database.reading() as db:
                rows = backlog.next_up(db, backfill.BATCH, self._out_on_loan() | self._in_hand | self._kept)
                batch, fingerprint = Batch.of(db, rows), model_fingerprint(db)
            # The few drawers of a live session are done sooner here.
            if len(rows) < (1 if self._settings.embedders_only else backfill.BATCH):
                return False
            loan = loans.Loan(
                loan_id=os.urandom(8).hex(),
                model_name=self._settings.embedding_model,
                fingerprint=fingerprint,
                texts=list(batch.to_embed.values()),
            )
            try:
                message = jobs.encode(loans.QUEUE, loans.ACTOR, loan.model_dump(mode="json"))
                shared_redis.push(self._client, loans.QUEUE, *message)
            except RedisError:
                # Redis may have taken it after all. Lending goes on once the queue has been cleared.
                self._queue_is_stale = True
                return False
            self._lent[loan.loan_id] = _Lent(batch, time.monotonic())
            return True

    def take_back(self, arguments: dict[str, Any]) -> None:
        returned = loans.Returned.model_validate(arguments)
        if (lent := self._lent.get(returned.loan_id)) is None:
            return
        with self._palace.database.reading() as db:
            dimensions = len(model_fingerprint(db)) // 4
        texts, embeddings = lent.batch.to_embed.values(), returned.embeddings
        sound = (
            embeddings is not None
            and len(embeddings) == len(texts)
            and all(packed.fits(text, dimensions) for packed, text in zip(embeddings, texts, strict=True))
        )
        if sound:
            with self._palace.database.redoable():
                backfill.store(self._palace, lent.batch, embeddings or [])
        else:
            self._events.problem("loan_failed", reason="an embedder sent no usable vectors")
        with self._turn:
            self._lent.pop(returned.loan_id, None)
            self._kept.update(() if sound else lent.batch.drawers)
        self._wake()

    def look_around(self) -> None:
        """See who is there. Nobody knows which loans a dead embedder had, so all are called in."""
        if self._client is None:
            return
        present: set[bytes] = set()
        with suppress(RedisError):
            present = loans.embedders(self._client)
        before, self._embedders = self._embedders, present
        overdue = any(time.monotonic() - lent.at > _OVERDUE_S for lent in list(self._lent.values()))
        stale = self._queue_is_stale
        if before - present or overdue or stale:
            self.call_in()
        if before != present:
            self._events.emit("worker", "embedders_changed", None, embedders=len(present))
        if before != present or overdue or (stale and present):
            self._wake()

    def call_in(self) -> None:
        """End every loan, and take their texts off the queue."""
        if self._client is None:
            return
        with self._turn:
            self._kept |= self._out_on_loan()
            self._lent.clear()
            self._queue_is_stale = True
            with suppress(RedisError):
                loans.clear(self._client)
                self._queue_is_stale = False

    def _out_on_loan(self) -> set[int]:
        return {drawer for lent in self._lent.values() for drawer in lent.batch.drawers}
