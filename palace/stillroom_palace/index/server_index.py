"""The vector index in a Chroma server. The home keeps only the seal, which says how far it has got."""

import numpy as np

from stillroom_events.home.locks import ProcessLock
from stillroom_palace.index.idleness import LastUse
from stillroom_palace.index.nearest import WRITE_S, IndexUnreachable, VectorIndex
from stillroom_palace.store.database import Database


class ServerIndex(VectorIndex):
    """A server that is out of reach is not damaged, so the index goes on from where it was."""

    # Whoever names a server expects every vector there, however few they are.
    _BACKLOG = 1

    def __init__(self, folder: str, database: Database, lock: ProcessLock, url: str, palace_id: str) -> None:
        super().__init__(folder, database, lock)
        self._server = (url, f"stillroom-{palace_id}")
        self._written = LastUse()

    def is_needed(self) -> bool:
        return True

    def _is_wanted(self, newest: int) -> bool:
        return self._written.is_recent or super()._is_wanted(newest)

    def _after_start(self) -> None:
        if not self.last_id:
            with self._turn:
                self._ask("clear", np.empty((0, 0), np.float32), None, WRITE_S)

    def _before_write(self) -> None:
        """A write that was cut off is simply made again."""
        self._written.note()

    def _silence(self) -> Exception:
        return IndexUnreachable(f"the Chroma server at {self._server[0]} does not answer")
