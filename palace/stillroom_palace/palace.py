"""An open palace: the database, and the in-memory views that follow it."""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from stillroom_events.home import Home, palace_mark
from stillroom_events.home.locks import ProcessLock
from stillroom_palace.index.catalog import ROLES, Catalog
from stillroom_palace.index.embedding import Embedder, fingerprint, same_model
from stillroom_palace.index.matrix import Matrix
from stillroom_palace.index.nearest import VectorIndex
from stillroom_palace.index.server_index import ServerIndex
from stillroom_palace.model.foresight import knowing
from stillroom_palace.scouts import Scouts
from stillroom_palace.store import backlog, keywords
from stillroom_palace.store.database import Database, read_meta, write_meta
from stillroom_palace.store.filing import Filing


class Palace:
    """Only one process may have a palace open. Its threads can share this object."""

    def __init__(
        self,
        home: Home,
        *,
        embed_roles: Collection[str] = ROLES,
        chroma_url: str = "",
        scouts: Scouts | None = None,
    ) -> None:
        home.folder()
        self.scouts = scouts or Scouts()
        self.database = Database(home.palace)
        self._embed_roles = frozenset(embed_roles)
        with self.database.writing() as db:
            keywords.keep_current(db)
            backlog.keep_current(db, self._embed_roles)
            self.catalog = Catalog(db)
            # What a shared Redis or Chroma server knows this palace by.
            self.id = read_meta(db, "palace_id") or os.urandom(8).hex()
            write_meta(db, "palace_id", self.id)
        palace_mark.write_if_first(home, self.id)
        self.matrix = Matrix()
        place = (home.index, self.database, ProcessLock(home, "index"))
        self.index = ServerIndex(*place, chroma_url, self.id) if chroma_url else VectorIndex(*place)

    @contextmanager
    def filing(self) -> Iterator[Filing]:
        """Run one write transaction. Searches see its drawers by the time it returns."""
        with self.database.write_lock:
            with self.database.writing() as db, knowing({}):
                filing = Filing(db, self._embed_roles)
                yield filing
            if filing.touched:
                self.catalog.refresh(db, filing.touched)

    def use_model(self, name: str, embedder: Embedder) -> None:
        """Call this before using an embedder. Vectors of another model go, so that spaces never mix."""
        probe = fingerprint(embedder)
        with self.database.write_lock:
            with self.database.writing() as db:
                if same_model(model_fingerprint(db), probe):
                    return
                self.index.discard()
                db.execute("DELETE FROM vectors")
                db.execute("UPDATE embeddings SET vector = NULL")
                write_meta(db, "embedding_model", name)
                write_meta(db, "embedding_probe", probe.tobytes().hex())
            self.catalog.columns.vector[:] = 0
            self.matrix = Matrix()

    def close(self) -> None:
        self.scouts.dismiss()
        self.index.close()
        self.database.close()


def model_fingerprint(db: sqlite3.Connection) -> bytes:
    return bytes.fromhex(read_meta(db, "embedding_probe") or "")
