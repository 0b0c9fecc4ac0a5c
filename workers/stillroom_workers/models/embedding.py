"""Keeping the backfill going when the embedder raises, for one text or for all."""

from collections.abc import Callable, Iterable, Sequence

from stillroom_palace.index.embedding import Embedder, EmbedderFailed, Embedding
from stillroom_palace.palace import Palace
from stillroom_palace.store import backlog
from stillroom_palace.upkeep import backfill
from stillroom_workers.events import EventLog, describe

_HARMLESS = "Does the model work?"
_ONE_BY_ONE = 16


class Guarded:
    """Gives a model's failures, which come in many kinds, a single one."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[Embedding]:
        try:
            return self._embedder.embed(texts, query=query)
        except Exception as error:
            raise EmbedderFailed(f"the embedding model failed with {describe(error)}") from error


class Backfill:
    def __init__(self, palace: Palace, events: EventLog, next_batch: Callable[[int], backfill.Batch]) -> None:
        self._palace, self._events, self._next_batch = palace, events, next_batch
        self._singly = 0
        self._logged = ""
        self.failure: str | None = None

    def step(self, embedder: Embedder) -> bool:
        """Return whether to go on. What fails is tried again whenever the chore is next woken."""
        singly, self._singly = self._singly > 0, max(self._singly - 1, 0)
        batch = self._next_batch(1 if singly else backfill.BATCH)
        try:
            backfill.embed(self._palace, batch, embedder)
        except EmbedderFailed as error:
            if str(error) != self._logged:
                self._logged = str(error)
                self._events.problem("chore_failed", chore="embedding", reason=self._logged)
            if self._works(embedder) and (not singly or self._set_back(batch.drawers)):
                self._singly = _ONE_BY_ONE
                return True
            self.failure = str(error)
            return False
        self.failure = None
        return bool(batch.drawers)

    @staticmethod
    def _works(embedder: Embedder) -> bool:
        try:
            return bool(embedder.embed([_HARMLESS]))
        except EmbedderFailed:
            return False

    def _set_back(self, drawers: Iterable[int]) -> bool:
        with self._palace.database.writing() as db:
            return any(backlog.set_back(db, drawer) for drawer in drawers)
