"""Measuring how many true neighbours an index finds, on the palace's own vectors."""

import random
import sqlite3
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from stillroom_palace.index.embedding import Vectors, unit
from stillroom_palace.index.matrix import stored_after

# Search needs 0.95. The rest is room for the error of a sample.
_PASS = 0.97
_QUERIES, _NEIGHBOURS = 100, 10
_HOLDS_UNTIL_GROWN = 1.1
_BLOCK = 4096


@dataclass(frozen=True)
class Trial:
    recall: float
    last_id: int

    @property
    def passed(self) -> bool:
        return self.recall >= _PASS

    def holds_for(self, last_id: int) -> bool:
        return last_id <= self.last_id * _HOLDS_UNTIL_GROWN


def sample(db: sqlite3.Connection, last_id: int, count: int) -> dict[int, Vectors]:
    """Return up to `count` stored vectors by id, in no order."""
    query = "SELECT id, vector FROM vectors WHERE id >= ? AND id <= ? ORDER BY id LIMIT 1"
    starts = random.sample(range(1, last_id + 1), min(count, last_id))
    rows = (row for start in starts for row in db.execute(query, (start, last_id)))
    return {number: np.frombuffer(vector, np.float32) for number, vector in rows}


def questions(db: sqlite3.Connection, last_id: int) -> Vectors:
    """A stored vector is too easy to find. Like a real question, the sum of two lies between clusters."""
    drawn = np.array(list(sample(db, last_id, 2 * _QUERIES).values()))
    pairs = len(drawn) // 2
    return unit(drawn[:pairs] + drawn[pairs : 2 * pairs]) if pairs else drawn


def true_neighbours(db: sqlite3.Connection, last_id: int, queries: Vectors) -> list[list[int]]:
    leaders, cosines = np.zeros((len(queries), 0), np.int64), np.zeros((len(queries), 0), np.float32)
    for numbers, vectors in stored_after(db, 0, _BLOCK) if len(queries) else ():
        indexed = np.array(numbers) <= last_id
        leaders = np.hstack([leaders, np.tile(np.array(numbers)[indexed], (len(queries), 1))])
        cosines = np.hstack([cosines, queries @ vectors[indexed].T])
        best = np.argsort(-cosines, axis=1)[:, :_NEIGHBOURS]
        leaders, cosines = np.take_along_axis(leaders, best, 1), np.take_along_axis(cosines, best, 1)
    return list(leaders.tolist())


def recall(queries: Vectors, truths: list[list[int]], nearest: Callable[[Vectors], Collection[int]]) -> float:
    missed = sum(
        len(set(truth).difference(nearest(query))) for query, truth in zip(queries, truths, strict=True)
    )
    return 1 - missed / max(sum(map(len, truths)), 1)
