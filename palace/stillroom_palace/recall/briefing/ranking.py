"""Ordering a briefing's candidates by their likeness to the last session, and by their importance."""

import sqlite3
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from stillroom_palace.knowledge.language.rubric import UNCATEGORISED
from stillroom_palace.recall.briefing.items import Item
from stillroom_palace.store.queries import columns

_IMPORTANCE_SCALE = 0.08


class Ranking:
    """It reads stored vectors only, so a briefing never waits for the model."""

    def __init__(self, db: sqlite3.Connection, last_session: Iterable[Item], weight: float) -> None:
        self._db, self._weight = db, weight
        self.candidates: set[Item] = set()
        vectors = [np.frombuffer(r["vector"], np.float32) for r in self._signals(last_session) if r["vector"]]
        total = np.sum(vectors, axis=0) if vectors else None
        self._topic = None if total is None else total / np.linalg.norm(total)

    def __call__(self, items: Sequence[Item]) -> list[Item]:
        """Rerank items that come newest first. The newest stays first, and ties keep their order."""
        self.candidates.update(items)
        rows = self._signals(items)
        semantic = {
            row["drawer_id"]: float(np.frombuffer(row["vector"], np.float32) @ self._topic)
            for row in rows
            if row["vector"] and self._topic is not None
        }
        # Waiting for a vector neither helps nor harms.
        usual = fmean(semantic.values()) if semantic else 0.0
        scores = {}
        for row in rows:
            lift = self._weight * ((row["importance"] or UNCATEGORISED) - 0.5) * _IMPORTANCE_SCALE
            scores[row["drawer_id"]] = semantic.get(row["drawer_id"], usual) + lift
        return [*items[:1], *sorted(items[1:], key=lambda item: -scores[item.quotation.drawer_id])]

    def _signals(self, items: Iterable[Item]) -> list[sqlite3.Row]:
        return columns.appraised(self._db, [item.quotation.drawer_id for item in items])
