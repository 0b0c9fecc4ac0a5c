"""Vectors alone and BM25 alone, over the drawers that Stillroom filed."""

import re
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evals.recall.corpus import Question
from evals.recall.metrics import Passage, cut_to_budget
from evals.recall.scoring import Answer
from stillroom_palace.index.onnx_model import OnnxMiniLM

_DRAWERS = """
    SELECT drawers.text, entries.session_id, vectors.vector FROM drawers
    JOIN entries ON entries.id = drawers.entry
    LEFT JOIN embeddings ON embeddings.drawer = drawers.id
    LEFT JOIN vectors ON vectors.id = embeddings.vector
    WHERE entries.wing = coalesce(?, entries.wing) ORDER BY drawers.id
"""
_SAME_MODEL_COSINE = 0.95

Ranker = Callable[[str], Iterable[int]]
Drawers = list[tuple[Passage, Any]]


class OtherModel(Exception):
    """The palace's vectors are not the default model's, so its queries cannot be compared with them."""


class _Baseline(ABC):
    """Indexes each wing by itself, off the clock."""

    def __init__(self, home: Path) -> None:
        self._address = f"{(home / 'palace.sqlite3').as_uri()}?mode=ro"
        self._wings: dict[str | None, tuple[list[Passage], Ranker]] = {}

    @abstractmethod
    def _index(self, drawers: Drawers) -> tuple[list[Passage], Ranker]: ...

    def ranked(self, question: Question) -> Answer:
        if question.wing not in self._wings:
            with closing(sqlite3.connect(self._address, uri=True)) as db:
                rows = db.execute(_DRAWERS, (question.wing,)).fetchall()
            self._wings[question.wing] = self._index([(Passage(*row[:2]), row[2]) for row in rows])
        passages, rank = self._wings[question.wing]
        started = time.perf_counter()
        return Answer([passages[place] for place in rank(question.query)], time.perf_counter() - started)

    def within_budget(self, question: Question) -> Answer:
        answer = self.ranked(question)
        return Answer(cut_to_budget(answer.passages), answer.seconds)


class Bm25(_Baseline):
    def _index(self, drawers: Drawers) -> tuple[list[Passage], Ranker]:
        passages = [passage for passage, _ in drawers]
        db = sqlite3.connect(":memory:")
        db.execute(
            "CREATE VIRTUAL TABLE words USING fts5 (text, content = '', tokenize = 'porter unicode61')"
        )
        db.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", enumerate(p.text for p in passages))

        def rank(query: str) -> list[int]:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", query)) or '""'
            return [row[0] for row in db.execute("SELECT rowid FROM words(?) ORDER BY rank, rowid", (words,))]

        return passages, rank


class Vectors(_Baseline):
    def __init__(self, home: Path) -> None:
        super().__init__(home)
        self._model = OnnxMiniLM(download=True)

    def _embed(self, texts: list[str]) -> NDArray[np.float32]:
        return np.stack([embedding.vector for embedding in self._model.embed(texts)])

    def _index(self, drawers: Drawers) -> tuple[list[Passage], Ranker]:
        if not (passages := [passage for passage, vector in drawers if vector]):
            return [], lambda query: []
        matrix = np.stack([np.frombuffer(vector, np.float32) for _, vector in drawers if vector])
        own = self._embed([passage.text for passage in passages[:5]])
        if own.shape[1] != matrix.shape[1] or (own * matrix[:5]).sum(axis=1).max() < _SAME_MODEL_COSINE:
            raise OtherModel
        return passages, lambda query: np.argsort(matrix @ -self._embed([query])[0], kind="stable").tolist()
