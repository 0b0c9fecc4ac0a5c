"""The chores that derive marks, curation, vectors and their index from what has been filed."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from stillroom_palace.index.embedding import Embedder, EmbedderFailed
from stillroom_palace.index.nearest import IndexDamaged
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.lessons import requests
from stillroom_palace.palace import Palace
from stillroom_palace.transfer import remarking
from stillroom_workers.intake.intake import Intake
from stillroom_workers.models.embedding import Backfill
from stillroom_workers.models.model import LowPriority, Model
from stillroom_workers.runtime.chores import Chore, Chores
from stillroom_workers.writer import damage

_DURING_IMPORT_S = 2.0
# Drawers. More than a step of curation reads.
_FLOOD = 1000


@dataclass
class Deriving:
    palace: Palace
    intake: Intake
    chores: Chores
    model: Model[Embedder]
    backfill: Backfill
    index_turn: threading.Lock

    def __post_init__(self) -> None:
        self._drawers = len(self.palace.catalog.columns.chars)
        self._add("updating earlier sessions", self._remark)
        self.curation = self._add("curation", self._curate)
        self._add("embedding", self._embed)
        self.indexing = self._add("vector indexing", self._index)

    def _add(self, name: str, step: Callable[[], bool]) -> Chore:
        def quiet_step() -> bool:
            # Someone is waiting for keywords. A trickle still serves live captures.
            deadline = time.monotonic() + _DURING_IMPORT_S
            while self.intake.imports and time.monotonic() < deadline:
                time.sleep(0.1)
            with damage.noticed(self.intake.home), self.palace.database.redoable():
                return step()

        return self.chores.add(name, quiet_step)

    def _remark(self) -> bool:
        if more := remarking.catch_up(self.palace, self.intake.refusal):
            self.chores.wake()
        return more

    def _curate(self) -> bool:
        before, self._drawers = self._drawers, len(self.palace.catalog.columns.chars)
        # The passes read in the order of filing, so behind a flood a trickle would never reach a live capture.
        if self.intake.imports and self._drawers - before > _FLOOD:
            return True
        return derived.catch_up(self.palace, importing=bool(self.intake.imports))

    def _embed(self) -> bool:
        if (embedder := self.model.ready()) is None:
            return False
        if more := self.backfill.step(LowPriority(embedder)):
            self.indexing.wake()
        # The backfill reports a model that fails. Until it works again, requests are compared by their words.
        with suppress(EmbedderFailed):
            more = requests.embed_next(self.palace, LowPriority(embedder)) or more
        if more:
            self.curation.wake()
        return more

    def _index(self) -> bool:
        try:
            with self.index_turn:
                return self.model.ready() is not None and self.palace.index.catch_up(may_rest=True)
        except IndexDamaged as error:
            self.intake.events.problem("index_damaged", reason=str(error))
            raise
