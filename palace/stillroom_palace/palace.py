"""An open palace: the database, and the in-memory views that follow it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from stillroom_events.home import Home
from stillroom_palace.store import keywords
from stillroom_palace.store.catalog import ROLES, Catalog
from stillroom_palace.store.database import Database
from stillroom_palace.store.filing import Filing
from stillroom_palace.vectors import backlog
from stillroom_palace.vectors.embedder import DEFAULT_MODEL
from stillroom_palace.vectors.index import VectorIndex
from stillroom_palace.vectors.matrix import Matrix


class Palace:
    """Only one process may have a palace open. Its threads can share this object."""

    def __init__(
        self, home: Home, *, model: str = DEFAULT_MODEL, embed_roles: Collection[str] = ROLES
    ) -> None:
        home.folder()
        self.database = Database(home.palace)
        self._embed_roles = frozenset(embed_roles)
        with self.database.writing() as db:
            keywords.keep_current(db)
            backlog.keep_current(db, model, self._embed_roles)
            self.catalog = Catalog(db)
        self.matrix = Matrix()
        self.index = VectorIndex(home.index, self.database)

    @contextmanager
    def filing(self) -> Iterator[Filing]:
        """Run one write transaction. Searches see its drawers by the time it returns."""
        with self.database.write_lock:
            with self.database.writing() as db:
                filing = Filing(db, self._embed_roles)
                yield filing
            if filing.touched:
                self.catalog.refresh(db, filing.touched)

    def close(self) -> None:
        self.index.close()
        self.database.close()
