"""Drawers' vectors, kept from one replay to the next, since computing them is most of a first run."""

import hashlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stillroom_palace.index.embedding import Embedder, Embedding


def open_store(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector, signs, offsets)")
    return db


class Remembered:
    """Stands in for the backfill's embedder. Of each word piece it keeps the signs, as the palace does."""

    def __init__(self, db: sqlite3.Connection, embedder: Embedder) -> None:
        self._db, self._embedder = db, embedder

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[Embedding]:
        return self._embedder.embed(texts, query=True) if query else [self._embed(text) for text in texts]

    def _embed(self, text: str) -> Embedding:
        digest = hashlib.sha256(text.encode(errors="replace")).digest()
        known = "SELECT vector, signs, offsets FROM vectors WHERE digest = ?"
        if (row := self._db.execute(known, (digest,)).fetchone()) is None:
            (new,) = self._embedder.embed([text])
            row = (new.vector.tobytes(), new.packed().signs, new.offsets.astype("<u4").tobytes())
            self._db.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?, ?)", (digest, *row))
        vector = np.frombuffer(row[0], np.float32)
        signs = np.frombuffer(row[1], np.uint8).reshape(-1, (len(vector) + 7) // 8)
        pieces = np.unpackbits(signs, axis=1, count=len(vector)).astype(np.float32) - 0.5
        return Embedding(vector, pieces, np.frombuffer(row[2], "<u4").reshape(-1, 2).astype(np.intp))
