"""The stored vectors in memory, for exact scans."""

import sqlite3
import threading
from collections.abc import Iterator

import numpy as np
import simsimd
from numpy.typing import NDArray

from stillroom_palace.index.embedding import Vectors
from stillroom_palace.index.idleness import LastUse

_BLOCK = 512
# Each step of a block waits for the GIL while the worker starts, so loading takes few and large ones.
_LOADED_AT_ONCE = 4096
_LONG_SCAN = 10_000
_NEXT = "SELECT id, vector FROM vectors WHERE id > ? ORDER BY id LIMIT ?"
# A block comes as one row, because fetching any row means waiting for the GIL.
_JOINED = (
    f"SELECT group_concat(id), CAST(group_concat(vector, '') AS BLOB), sum(length(vector)) FROM ({_NEXT})"
)


def stored_after(db: sqlite3.Connection, last_id: int, block: int) -> Iterator[tuple[list[int], Vectors]]:
    while True:
        numbers, joined, size = db.execute(_JOINED, (last_id, block)).fetchone()
        if not numbers:
            return
        # SQLite does not promise to read past a zero byte.
        if len(joined) != size:
            joined = b"".join(vector for _, vector in db.execute(_NEXT, (last_id, block)))
        ids = np.fromstring(numbers, dtype=np.int64, sep=",").tolist()
        yield ids, np.frombuffer(joined, np.float32).reshape(len(ids), -1)
        last_id = ids[-1]


def _in_bytes(vectors: Vectors) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return each row as whole numbers, and the size of its steps."""
    steps = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
    scaled = vectors * (1 / steps)[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), steps


class Matrix:
    """Rows are indexed by vector id. One byte a dimension takes a quarter of the memory, and moves a cosine
    by less than 0.003. A reader calls `catch_up` first, which also keeps the rows from being released under it."""

    def __init__(self) -> None:
        self._rows = np.zeros((0, 0), np.int8), np.zeros(0, np.float32)
        self._lock, self._use = threading.Lock(), LastUse()
        self.last_id = 0

    def catch_up(self, db: sqlite3.Connection) -> None:
        with self._lock:
            self._use.note()
            (newest,) = db.execute("SELECT max(id) FROM vectors").fetchone()
            for ids, vectors in stored_after(db, self.last_id, _LOADED_AT_ONCE):
                codes, scales = self._with_room(newest + 1, vectors.shape[1])
                codes[ids], scales[ids] = _in_bytes(vectors)
                self._rows, self.last_id = (codes, scales), ids[-1]

    def rest_if_idle(self) -> bool:
        """Return whether the rows were let go just now."""
        if not self.last_id or self._use.is_recent:
            return False
        with self._lock:
            if idle := not self._use.is_recent:
                self._rows, self.last_id = (np.zeros((0, 0), np.int8), np.zeros(0, np.float32)), 0
            return idle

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
        if len(ids) > max(self.last_id // 4, _LONG_SCAN):
            # Scanning every row in order beats gathering many of them. The query is rounded too, for speed.
            rounded, step = _in_bytes(query[None])
            products = np.asarray(simsimd.cdist(rounded, codes[: int(ids.max()) + 1], "dot"), np.float32)[0]
            return np.asarray((products * scales[: len(products)] * step).take(ids))
        found = np.empty(len(ids), np.float32)
        for start in range(0, len(ids), _BLOCK):
            block = ids[start : start + _BLOCK]
            found[start : start + _BLOCK] = codes[block].astype(np.float32) @ query * scales[block]
        return found

    def mean(self, ids: NDArray[np.int32]) -> Vectors:
        codes, scales = self._rows
        return np.asarray(scales[ids] @ codes[ids] / len(ids), np.float32)
