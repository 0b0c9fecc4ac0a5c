"""Chroma as a disposable index over the vectors in SQLite. At any doubt it is thrown away and rebuilt."""

import shutil
import subprocess
import sys
import threading
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from stillroom_palace.store.database import Database, read_meta
from stillroom_palace.vectors.embedding import Vectors
from stillroom_palace.vectors.matrix import stored_after

_BATCH = 32
_WRITE_S, _QUERY_S = 120.0, 1.0
_PROBES = 24


class IndexDamaged(Exception):
    pass


class VectorIndex:
    """`catch_up` and `close` belong to one thread; `nearest` can be called from any."""

    def __init__(self, folder: str, database: Database) -> None:
        self._folder, self._database = Path(folder), database
        # Present only between writes. It names the model and the last vector that is safely inside.
        self._seal = self._folder / "sealed"
        self._process: subprocess.Popen[bytes] | None = None
        self._connection: Connection | None = None
        self._turn = threading.Lock()
        self._trusted = False
        self.last_id = 0

    def catch_up(self) -> bool:
        """Add one batch of new vectors, and return whether there was one. Raises IndexDamaged."""
        with self._database.reading() as db:
            model = read_meta(db, "embedding_model") or ""
            if not db.execute("SELECT 1 FROM vectors").fetchone():
                return False
        try:
            if not self._trusted:
                self._open(model)
            with self._database.reading() as db:
                batch = next(stored_after(db, self.last_id, _BATCH), None)
            if batch is None:
                return False
            ids, vectors = batch
            self._seal.unlink(missing_ok=True)
            with self._turn:
                self._ask("add", vectors, ids, _WRITE_S)
            self._seal.write_text(f"{ids[-1]} {model}", encoding="utf-8")
        except IndexDamaged:
            self.discard()
            raise
        self.last_id = ids[-1]
        return True

    def nearest(self, query: Vectors, count: int) -> list[int] | None:
        """Return the ids of the nearest vectors, or None if the index cannot answer at once."""
        if not self._trusted or not self._turn.acquire(timeout=0.02):
            return None
        try:
            return self._ask("query", query[None], count, _QUERY_S)[0]
        except IndexDamaged:
            return None
        finally:
            self._turn.release()

    def discard(self) -> None:
        self.close()
        self.last_id = 0
        shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        self._trusted = False
        with self._turn:
            self._end_process()

    def _open(self, model: str) -> None:
        self.close()
        sealed = self._seal.read_text("utf-8", "replace") if self._seal.exists() else ""
        last_id, _, sealed_model = sealed.partition(" ")
        if sealed_model != model or not last_id.isdecimal():
            self.discard()
            last_id = "0"
        self._folder.mkdir(0o700, exist_ok=True)
        self._connection, theirs = Pipe()
        command = [
            sys.executable,
            "-P",
            "-m",
            f"{__package__}.chroma_process",
            str(self._folder),
            str(theirs.fileno()),
        ]
        with theirs:
            # In its own session, so that Ctrl-C on a foreground worker cannot interrupt a flush.
            self._process = subprocess.Popen(
                command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, start_new_session=True
            )
        self.last_id = int(last_id)
        self._probe()
        self._trusted = True

    def _probe(self) -> None:
        """Check that stored vectors find themselves: a damaged index often answers without any error."""
        query = "SELECT id, vector FROM vectors WHERE id >= ? AND id <= ? ORDER BY id LIMIT 1"
        with self._database.reading() as db:
            if self.last_id > (db.execute("SELECT max(id) FROM vectors").fetchone()[0] or 0):
                raise IndexDamaged("the index is ahead of the palace")
            starts = np.linspace(1, self.last_id, _PROBES, dtype=int).tolist()
            sample = dict(row for start in starts for row in db.execute(query, (start, self.last_id)))
        if sample:
            vectors = np.stack([np.frombuffer(vector, np.float32) for vector in sample.values()])
            with self._turn:
                answers = self._ask("query", vectors, 50, _WRITE_S)
            missed = sum(number not in found for number, found in zip(sample, answers, strict=True))
            if missed > len(sample) // 10:
                raise IndexDamaged(f"{missed} of {len(sample)} sampled vectors are not in the index")

    def _ask(self, action: str, vectors: Vectors, detail: object, patience_s: float) -> list[list[int]]:
        try:
            if self._connection is None:
                raise EOFError
            self._connection.send((action, vectors, detail))
            if not self._connection.poll(patience_s):
                raise TimeoutError
            return list(self._connection.recv())
        except (OSError, EOFError):
            self._trusted = False
            self._end_process()
            raise IndexDamaged("Chroma stopped answering") from None

    def _end_process(self) -> None:
        # Between writes everything is on disk, and an unsealed index is rebuilt: killing is safe.
        if self._process:
            self._process.kill()
            self._process.wait()
        if self._connection:
            self._connection.close()
        self._process = self._connection = None
