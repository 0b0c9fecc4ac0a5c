"""The thread that keeps a palace and the server in step, for as long as the server can be reached."""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager

import psycopg

from stillroom_events.errors import StillroomError
from stillroom_events.exclusion import Exclusion
from stillroom_events.operations.recall import Get, Search
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.sharing import elsewhere, items
from stillroom_palace.sharing.items import Item
from stillroom_workers.events import EventLog, describe
from stillroom_workers.postgres import connection, shortlist, surroundings
from stillroom_workers.postgres.exchange import Exchange
from stillroom_workers.postgres.server import CHANNEL, Server

_LOOK_S = 0.2
# A pooler may drop notifications, and a change of rights sends none.
_UNPROMPTED_S = 30.0
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 10.0


class Link:
    def __init__(
        self,
        url: str,
        exchange: Exchange,
        events: EventLog,
        exclusion: Callable[[], Exclusion],
        embeds: Callable[[], bool],
    ) -> None:
        self.url, self.exchange = url, exchange
        self._events, self._exclusion, self._embeds = events, exclusion, embeds
        self._asked, self._stopping = threading.Event(), threading.Event()
        self.folders: set[str] = set()
        self._searching = threading.Lock()
        self._searcher: Server | None = None
        self.fault: str | None = None
        self.may_write = True
        # When the last round that left nothing to do began, and the last attempt that failed.
        self.settled_at = self.failed_at = -1.0

    def ask(self) -> None:
        """Have a round begin soon, even if the last one failed a moment ago."""
        self._asked.set()

    def stop(self) -> None:
        self._stopping.set()
        self._asked.set()

    def run(self) -> None:
        pause_s = _FIRST_RETRY_S
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                with closing(connection.connect(self.url)) as connected:
                    self._keep_up(Server(connected))
            except Exception as error:  # noqa: BLE001 - the job boundary
                if (fault := self.explain(error)) != self.fault:
                    self._events.problem("sharing_failed", reason=fault)
                pause_s = _FIRST_RETRY_S if self.fault is None else min(2 * pause_s, _LONGEST_RETRY_S)
                self.fault, self.failed_at = fault, began
                self._asked.wait(pause_s)
                self._asked.clear()

    def explain(self, error: Exception) -> str:
        if isinstance(error, psycopg.Error):
            error = StillroomError(connection.trouble(self.url, error))
        return describe(error)

    def _keep_up(self, server: Server) -> None:
        server.connection.execute(f"LISTEN {CHANNEL}")
        self.may_write = server.may_write
        self.exchange.meet(server)
        database = self.exchange.palace.database
        while not self._stopping.is_set():
            self._asked.clear()
            began, changes, folders = time.monotonic(), database.changes, set(self.folders)
            more = self.exchange.round(server, self._exclusion(), folders, embeds=self._embeds())
            self.folders -= folders
            self.fault = None
            if more:
                continue
            self.settled_at = began
            while not list(server.connection.notifies(timeout=_LOOK_S, stop_after=1)):
                if (
                    self._asked.is_set()
                    or database.changes != changes
                    or time.monotonic() > began + _UNPROMPTED_S
                ):
                    break

    @contextmanager
    def _other_wings(self, exclude: Collection[str]) -> Iterator[tuple[Server, list[str]]]:
        """Yield the wings that are not held here, and a connection that no push keeps waiting."""
        with self._searching:
            if self._searcher is None or not self._searcher.answers():
                self._searcher = Server(connection.connect(self.url))
            with self.exchange.palace.database.reading() as db:
                wings = elsewhere.searchable(db, self._searcher.listing(), exclude)
            yield self._searcher, wings

    def shortlist(
        self, request: Search, exclude: Collection[str], embedder: Embedder | None
    ) -> dict[str, list[Item]]:
        with self._other_wings(exclude) as (server, wings):
            if not (wings := [wing for wing in wings if request.wing in (None, wing)]):
                return {}
            with self.exchange.palace.database.reading() as db:
                model = items.model_name(db)
            vector = embedder.embed([request.query], query=True)[0].vector if embedder else None
            return shortlist.of(server, wings, request.query, vector, model)

    def around(self, request: Get, exclude: Collection[str]) -> tuple[str, dict[str, list[Item]]]:
        with self._other_wings(exclude) as (server, wings):
            return surroundings.of_drawer(server, wings, request.drawer_id, request.neighbours)

    def round_trip(self) -> str:
        """Connect afresh, have the server notify this machine, and say what was found."""
        with closing(connection.connect(self.url)) as connected:
            server = Server(connected)
            query = "SELECT current_setting('server_version'), extversion FROM pg_extension WHERE extname = 'vector'"
            postgres, pgvector = connected.execute(query).fetchall()[0]
            connected.execute(f"LISTEN {CHANNEL}")
            server.announce()
            if not list(connected.notifies(timeout=5, stop_after=1)):
                raise StillroomError("notifications do not arrive; connect directly, or pool by session")
            rights = "reads and writes" if server.may_write else "only reads"
            return f"PostgreSQL {postgres} with pgvector {pgvector} answers; the role {server.role} {rights}"
