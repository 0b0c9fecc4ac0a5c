"""The stored vectors in memory, for exact scans."""

import sqlite3
import threading
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.vectors.embedding import Vectors

_BLOCK = 512


def stored_after(db: sqlite3.Connection, last_id: int, block: int) -> Iterator[tuple[list[int], Vectors]]:
    rows = db.execute("SELECT id, vector FROM vectors WHERE id > ? ORDER BY id", (last_id,))
    while batch := rows.fetchmany(block):
        joined = b"".join(row["vector"] for row in batch)
        yield [row["id"] for row in batch], np.frombuffer(joined, np.float32).reshape(len(batch), -1)


class Matrix:
    """Rows are indexed by vector id. One byte a dimension takes a quarter of the memory, and moves a cosine
    by less than 0.002."""

    def __init__(self) -> None:
        self._rows = np.zeros((0, 0), np.int8), np.zeros(0, np.float32)
        self._lock = threading.Lock()
        self.last_id = 0

    def catch_up(self, db: sqlite3.Connection) -> None:
        with self._lock:
            for ids, vectors in stored_after(db, self.last_id, _BLOCK):
                codes, scales = self._with_room(ids[-1] + 1, vectors.shape[1])
                steps = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
                scales[ids], codes[ids] = steps, np.rint(vectors * (1 / steps)[:, None])
                self._rows, self.last_id = (codes, scales), ids[-1]

    def blank(self, ids: list[int]) -> None:
        """Overwrite vectors that were erased."""
        with self._lock:
            self._rows[0][[number for number in ids if number <= self.last_id]] = 0

    def _with_room(self, rows: int, dimensions: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        codes, scales = self._rows
        if rows <= len(codes):
            return codes, scales
        larger = np.zeros((rows * 2, dimensions), np.int8), np.zeros(rows * 2, np.float32)
        if len(codes):
            larger[0][: len(codes)], larger[1][: len(codes)] = codes, scales
        return larger

    def cosines(self, ids: NDArray[np.int32], query: Vectors) -> NDArray[np.float32]:
        """Return the query's cosine with each of these vectors, none of which may be past `last_id`."""
        codes, scales = self._rows
        if len(ids) > max(self.last_id // 2, _BLOCK):
            # Scanning every row in order beats gathering most of them.
            rows = codes[: int(ids.max()) + 1]
            products = [
                rows[at : at + _BLOCK].astype(np.float32) @ query for at in range(0, len(rows), _BLOCK)
            ]
            return np.asarray((np.concatenate(products) * scales[: len(rows)])[ids])
        found = np.empty(len(ids), np.float32)
        for start in range(0, len(ids), _BLOCK):
            block = ids[start : start + _BLOCK]
            found[start : start + _BLOCK] = codes[block].astype(np.float32) @ query * scales[block]
        return found

    def mean(self, ids: NDArray[np.int32]) -> Vectors:
        codes, scales = self._rows
        return np.asarray(scales[ids] @ codes[ids] / len(ids), np.float32)
