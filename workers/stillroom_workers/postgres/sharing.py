"""Sharing as the rest of the worker sees it. Without `postgres_url` it does nothing, and imports no driver."""

import shutil
import threading
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from stillroom_events.errors import NotFound, StillroomError
from stillroom_events.exclusion import Exclusion
from stillroom_events.home import Home
from stillroom_events.home.project import NO_PROJECT
from stillroom_events.operations.care import Finding
from stillroom_events.operations.recall import Found, Get, Opened, Search
from stillroom_events.operations.running import SharingState
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search.ranking import Reranker
from stillroom_palace.sharing import elsewhere, holding, items
from stillroom_palace.store import wings
from stillroom_workers.events import EventLog
from stillroom_workers.runtime.live_settings import LiveSettings

if TYPE_CHECKING:
    from stillroom_workers.postgres.link import Link

_NEEDS_EXTRA = "`postgres_url` needs the `postgres` extra"
_GET_EXTRA = "in a clone, run `pipx install --force '.[postgres]'` and `stillroom stop`"
_MEND = "start the server, or correct `postgres_url` or the role's rights"
# So that a server which is restarting does not fail a `drain`.
_PATIENCE_S = 5.0
_MODEL_S = 60.0


class Sharing:
    def __init__(self, home: Home, palace: Palace, settings: LiveSettings, events: EventLog) -> None:
        self._home, self._palace, self._settings, self._events = home, palace, settings, events
        # What a search left there when its worker was killed.
        shutil.rmtree(home.join("run", elsewhere.SCRATCH), ignore_errors=True)
        self.is_on = bool(settings.at_start.postgres_url)
        self.link: Link | None = None
        self._folders: set[str] = set()
        self._lacks_extra = False
        self._started = threading.Event()
        # Before any job runs, since it decides which sessions are new.
        with palace.database.writing() as db:
            if self.is_on:
                holding.begin(db, time.time())
            else:
                holding.end(db)

    def start(
        self,
        erasing: Callable[[], AbstractContextManager[object]],
        arrived: Callable[[], None],
        embeds: Callable[[], bool],
    ) -> None:
        def vectors_are_coming() -> bool:
            return embeds() and self._knows_model()

        def run() -> None:
            try:
                from stillroom_workers.postgres.exchange import Exchange
                from stillroom_workers.postgres.link import Link
            except ImportError:
                self._lacks_extra = True
                self._started.set()
                return
            settings = self._settings.at_start
            exchange = Exchange(self._palace, settings.shared_wings, erasing, arrived)
            link = Link(settings.postgres_url, exchange, self._events, self._exclusion, vectors_are_coming)
            self.link = link
            link.folders |= self._folders
            self._started.set()
            # A new palace can take the server's vectors only once it knows its model.
            deadline = time.monotonic() + _MODEL_S
            while embeds() and not self._knows_model() and time.monotonic() < deadline:
                time.sleep(0.1)
            link.run()

        if self.is_on:
            threading.Thread(target=run, name="sharing", daemon=True).start()

    def _knows_model(self) -> bool:
        with self._palace.database.reading() as db:
            return bool(items.model_name(db))

    def stop(self) -> None:
        if self.link:
            self.link.stop()

    def _exclusion(self) -> Exclusion:
        return Exclusion(self._settings.latest_valid().exclude)

    def visit(self, folder: str, *, again: bool = False) -> None:
        """Note that someone works in this folder, whose project the server may know."""
        if self.is_on and folder != NO_PROJECT and (again or folder not in self._folders):
            self._folders.add(folder)
            if self.link:
                self.link.folders.add(folder)
                self.link.ask()

    def awaited(self) -> "Link | None":
        if self.is_on:
            self._started.wait(_PATIENCE_S)
        return self.link

    def is_settled(self, since: float) -> bool:
        """Tell whether both directions were done after that moment. Raises if the server is out of reach."""
        if self._lacks_extra:
            raise StillroomError(f"{_NEEDS_EXTRA}; {_GET_EXTRA}")
        if (link := self.link) is None or link.settled_at > since:
            return link is not None or not self.is_on
        link.ask()
        if link.fault and link.failed_at > since and time.monotonic() > since + _PATIENCE_S:
            raise StillroomError(f"all is stored here, but {self._fault(link)}")
        return False

    def state(self) -> SharingState | None:
        if (link := self.awaited()) is None:
            return None
        return SharingState(
            connected=link.fault is None,
            read_only=not link.may_write,
            wings=sorted(link.exchange.exchanged(self._exclusion())),
            to_push=link.exchange.to_push(self._exclusion()) if link.may_write else 0,
            to_pull=None if link.fault else link.exchange.to_pull,
        )

    def warnings(self) -> list[str]:
        if (link := self.link) is None:
            return [f"{_NEEDS_EXTRA}; {_GET_EXTRA}"] if self._lacks_extra else []
        found = [*link.exchange.warnings, *([self._fault(link)] if link.fault else [])]
        if unreadable := link.exchange.unreadable:
            found.append(f"items on the server could not be read and were left out ({unreadable:,})")
        return found

    def _fault(self, link: "Link") -> str:
        return f"sharing waits for the server at `postgres_url`: {link.fault}"

    def widen(
        self,
        request: Search,
        found: Found,
        exclude: Collection[str],
        embedder: Embedder | None,
        reranker: Reranker | None,
    ) -> None:
        """Add what the server's other wings have to a search of all wings, or of one that is not here."""
        is_elsewhere = request.wing not in self._palace.catalog.wings if request.wing else request.all
        if not (self.is_on and is_elsewhere):
            return
        link = self.awaited()
        fault = link.fault if link else _NEEDS_EXTRA
        try:
            if link and not fault and (shortlist := link.shortlist(request, exclude, embedder)):
                wider = elsewhere.ranked_with(
                    self._palace, self._home, request, found, shortlist, embedder, reranker
                )
                found.results, found.weak_match = wider.results, wider.weak_match
                found.warnings = [
                    text for text in found.warnings if text != wings.unknown(request.wing or "")
                ]
        except Exception as error:  # noqa: BLE001 - what was found here still stands
            fault = link.explain(error) if link else fault
        if fault:
            found.warnings.append(f"only this machine's wings were searched, not the server's: {fault}")

    def open(self, request: Get, exclude: Collection[str], unknown: NotFound) -> Opened:
        """Look in the server's other wings for a drawer that is not here, or raise `unknown`."""
        if not self.is_on:
            raise unknown
        link = self.awaited()
        fault = link.fault if link else _NEEDS_EXTRA
        if link and not fault:
            try:
                drawer_id, around = link.around(request, exclude)
            except StillroomError:
                raise
            except Exception as error:  # noqa: BLE001 - the driver's errors may quote the password
                fault = link.explain(error)
            else:
                if not around:
                    raise unknown
                return elsewhere.opened(self._home, drawer_id, around, request.neighbours)
        raise NotFound(f"{unknown} (the server's wings could not be asked: {fault})")

    def findings(self) -> list[Finding]:
        if not self.is_on:
            return []
        if (link := self.awaited()) is None:
            return [Finding(name="postgres", ok=False, detail=_NEEDS_EXTRA, remedy=_GET_EXTRA)]
        try:
            detail = link.round_trip()
        except Exception as error:  # noqa: BLE001 - whatever it is, it is the finding
            return [Finding(name="postgres", ok=False, detail=link.explain(error), remedy=_MEND)]
        return [Finding(name="postgres", ok=True, detail=detail)]
