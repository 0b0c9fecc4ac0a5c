"""The embedder's side: a stateless dramatiq worker that turns the writer's texts into vectors."""

import logging
import os
import sys
import threading
from contextlib import suppress
from typing import Any

import dramatiq
from redis import RedisError

from stillroom_events.errors import StillroomError
from stillroom_events.wire import jobs
from stillroom_palace.index.embedding import EmbedderFailed, fingerprint, same_model
from stillroom_palace.index.loading import load_embedder
from stillroom_workers.events import describe
from stillroom_workers.models.embedding import Guarded
from stillroom_workers.queueing import loans, shared_redis

_LONGEST_POLL_MS = 500
# The writer takes over a batch that is not finished by then.
_LAST_BATCH_MS = 3000


class Borrower:
    def __init__(self, redis_url: str, model_name: str) -> None:
        if not redis_url:
            raise StillroomError("an embedder needs the palace's `redis_url`; set STILLROOM_REDIS_URL")
        self._url, self._client = redis_url, shared_redis.connect(redis_url)
        try:
            self._client.ping()
        except RedisError as error:
            raise StillroomError(shared_redis.trouble(redis_url, error)) from None
        self._model = _load(model_name)
        self._fingerprint = fingerprint(self._model)
        self._id = os.urandom(8).hex()
        self._unfit: str | None = None
        self.stopping = threading.Event()
        self.embedded = 0

    def run(self) -> None:
        # dramatiq's own failure logs quote each job's text. It needs no retries: the writer sees to that.
        logging.getLogger("dramatiq").setLevel(logging.CRITICAL + 1)
        broker = loans.broker(self._client)
        dramatiq.actor(broker=broker, actor_name=loans.ACTOR, queue_name=loans.QUEUE)(self._embed)
        worker = dramatiq.Worker(broker, worker_threads=1, worker_timeout=_LONGEST_POLL_MS)
        worker.start()
        reachable = True
        while not self.stopping.is_set():
            try:
                loans.announce(self._client, self._id)
                reachable = True
            except RedisError as error:
                if reachable:
                    print(f"warning: {shared_redis.trouble(self._url, error)}; waiting", file=sys.stderr)
                reachable = False
            self.stopping.wait(loans.ANNOUNCE_EVERY_S)
        with suppress(RedisError):
            loans.withdraw(self._client, self._id)
            worker.stop(_LAST_BATCH_MS)
        if self._unfit:
            raise StillroomError(self._unfit)

    def _embed(self, arguments: dict[str, Any]) -> None:
        loan, embeddings = loans.Loan.model_validate(arguments), None
        if same_model(loan.fingerprint, self._fingerprint):
            with suppress(EmbedderFailed):
                embeddings = [each.packed() for each in self._model.embed(loan.texts)] if loan.texts else []
                self.embedded += len(embeddings)
        else:
            self._unfit = f"the palace uses another model, {loan.model_name!r}; set `embedding_model` to it"
            self.stopping.set()
        returned = loans.Returned(loan_id=loan.loan_id, embeddings=embeddings).model_dump(mode="json")
        shared_redis.push(self._client, jobs.LIVE, *jobs.encode(jobs.LIVE, "store_vectors", returned))


def _load(name: str) -> Guarded:
    for download in (False, True):
        try:
            return Guarded(load_embedder(name, download=download))
        except Exception as error:  # noqa: BLE001 - the hub and the runtimes raise many kinds
            failure = describe(error)
    raise StillroomError(f"the embedding model is unavailable ({failure})")
