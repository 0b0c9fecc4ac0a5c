"""An open palace: the database, and the in-memory views that follow it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np

from stillroom_events.home import Home
from stillroom_events.locks import ProcessLock
from stillroom_palace.store import keywords
from stillroom_palace.store.catalog import ROLES, Catalog
from stillroom_palace.store.database import Database, read_meta, write_meta
from stillroom_palace.store.filing import Filing
from stillroom_palace.vectors import backlog
from stillroom_palace.vectors.embedding import Embedder
from stillroom_palace.vectors.index import VectorIndex
from stillroom_palace.vectors.matrix import Matrix

_PROBE = "Which model made the vectors in this palace?"
_SAME_MODEL = 0.999


class Palace:
    """Only one process may have a palace open. Its threads can share this object."""

    def __init__(self, home: Home, *, embed_roles: Collection[str] = ROLES) -> None:
        home.folder()
        self.database = Database(home.palace)
        self._embed_roles = frozenset(embed_roles)
        with self.database.writing() as db:
            keywords.keep_current(db)
            backlog.keep_current(db, self._embed_roles)
            self.catalog = Catalog(db)
        self.matrix = Matrix()
        self.index = VectorIndex(home.index, self.database, ProcessLock(home, "index"))

    @contextmanager
    def filing(self) -> Iterator[Filing]:
        """Run one write transaction. Searches see its drawers by the time it returns."""
        with self.database.write_lock:
            with self.database.writing() as db:
                filing = Filing(db, self._embed_roles)
                yield filing
            if filing.touched:
                self.catalog.refresh(db, filing.touched)

    def use_model(self, name: str, embedder: Embedder) -> None:
        """Call this before using an embedder. Vectors of another model go, so that spaces never mix."""
        probe = embedder.embed([_PROBE])[0].vector
        with self.database.write_lock:
            with self.database.writing() as db:
                # By its output and not its name, since a folder or a hub repository can change.
                known = np.frombuffer(bytes.fromhex(read_meta(db, "embedding_probe") or ""), np.float32)
                if known.shape == probe.shape and known @ probe > _SAME_MODEL:
                    return
                self.index.discard()
                db.execute("DELETE FROM vectors")
                db.execute("UPDATE embeddings SET vector = NULL")
                write_meta(db, "embedding_model", name)
                write_meta(db, "embedding_probe", probe.tobytes().hex())
            self.catalog.columns.vector[:] = 0
            self.matrix = Matrix()

    def close(self) -> None:
        self.index.close()
        self.database.close()
