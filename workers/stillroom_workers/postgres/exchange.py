"""One round between a palace and the server: agree on the wings, then pull and push each."""

import sqlite3
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from stillroom_events.exclusion import Exclusion
from stillroom_palace.palace import Palace
from stillroom_palace.sharing import holding, items, outgoing, stated
from stillroom_palace.sharing.holding import Held
from stillroom_palace.sharing.incoming import Arrivals
from stillroom_palace.sharing.items import Item
from stillroom_palace.sharing.joining import Joining, Listing, exchanged
from stillroom_palace.store import former_wings, wings
from stillroom_workers.postgres.server import Server


@dataclass
class Exchange:
    palace: Palace
    named: Collection[str]
    # Entered to take in erasures. No other is under way inside it.
    erasing: Callable[[], AbstractContextManager[object]]
    # Called after each transaction that brought something.
    arrived: Callable[[], None]
    to_pull: int = 0
    unreadable: int = 0
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._statements = 0
        # For each wing, the state in which it last had no stated row to push.
        self._compared: dict[str, object] = {}
        self._merges: dict[str, str] = {}
        with self.palace.database.writing() as db:
            holding.begin(db, time.time())
            stated.watch(db, self._note_statement)

    def _note_statement(self) -> None:
        self._statements += 1

    def meet(self, server: Server) -> None:
        with self.palace.database.writing() as db:
            holding.meet(db, server.id, time.time())
        self._compared.clear()

    def round(self, server: Server, exclusion: Exclusion, folders: Collection[str], *, embeds: bool) -> bool:
        """Return whether there may be more to do."""
        listing, more = self._agree(server, exclusion, folders), False
        admitted = self.exchanged(exclusion)
        for name in self.held():
            if name not in admitted:
                self.warnings.append(
                    f"`exclude` covers the wing {name!r}, so nothing of it is pushed or pulled, not even erasures"
                )
                continue
            if name not in listing or listing[name].merged_into:
                self.warnings.append(
                    f"the wing {name!r} is no longer on the server, or not open to this role"
                )
                continue
            if listing[name].version != self.held()[name].version:
                with server.snapshot(name) as version:
                    self._pull(server, name, version)
            if server.may_write:
                more = self._push(server, name, listing, embeds=embeds) or more
        with self.palace.database.reading() as db:
            return more or former_wings.successors(db) != self._merges

    def held(self) -> dict[str, Held]:
        with self.palace.database.reading() as db:
            return holding.held(db, self.named)

    def exchanged(self, exclusion: Exclusion) -> dict[str, Held]:
        with self.palace.database.reading() as db:
            return exchanged(db, self.named, exclusion)

    def to_push(self, exclusion: Exclusion) -> int:
        """Count what waits. It needs no server."""
        for held in (found := self.exchanged(exclusion)).values():
            outgoing.enrol(self.palace, held)
        with self.palace.database.reading() as db:
            return sum(
                outgoing.count(db, name) + len(stated.changes(db, found[name], found)) for name in found
            )

    def _agree(self, server: Server, exclusion: Exclusion, folders: Collection[str]) -> Listing:
        with self.palace.database.reading() as db:
            self._merges = former_wings.successors(db)
        joining = Joining(self.palace, server.listing(), self.named, exclusion)
        joining.follow_merges()
        for name, into in list(joining.own_merges()) if server.may_write else []:
            if not server.may_use(into):
                joining.warnings.append(f"this role may not use {into!r}, so {name!r} is merged only here")
            elif server.merge(name, into, joining.listing[name].remotes):
                joining.moved(name, into)
            joining.listing = server.listing()
        joining.visit(folders)
        missing = joining.join()
        with self.palace.database.reading() as db:
            remotes = wings.remotes_by_wing(db)
        for name, held in joining.exchanged().items():
            known = joining.listing.get(name)
            if held.is_named and not (known and set(remotes.get(name, [])) <= set(known.remotes)):
                missing.append(name)
        for wing in missing if server.may_write else []:
            if server.may_use(wing):
                server.open_wing(wing, remotes.get(wing, []))
                joining.listing = server.listing()
            elif wing in self.named:
                joining.warnings.append(f"this role may not use the wing {wing!r}, so it is not shared")
        if missing and server.may_write:
            joining.join()
        joining.settle_terms()
        self.warnings = list(dict.fromkeys(joining.warnings))
        return joining.listing

    def _pull(self, server: Server, name: str, version: int | None) -> None:
        if version is None or version == (held := self.held()[name]).version:
            return
        if not server.has_had(name, held.version):
            with self.palace.database.writing() as db:
                holding.rewind(db, name)
                stated.send_again(db, name)
            self._compared.clear()
            held = self.held()[name]
        with self.palace.database.reading() as db:
            model = items.model_name(db)
        self.to_pull = server.count_after(name, held.entries_to)
        for through, page in server.entries_after(name, held.entries_to, model):
            with self._turn(any(item.erasures for item in page)), self.palace.filing() as filing:
                arrivals = Arrivals(filing, name)
                self._take(filing.db, arrivals.take, page)
                arrivals.finish()
                holding.note_progress(filing.db, name, through)
            self.arrived()
        rows = server.rows_after(name, held.version)
        may_erase = any(item.body is None or "[masked:" in item.body for item in rows)
        with self._turn(may_erase), self.palace.filing() as filing:
            statements = stated.Statements(arrivals := Arrivals(filing, name))
            self._take(filing.db, statements.take, rows)
            statements.finish()
            arrivals.has_erased &= may_erase
            arrivals.finish()
            holding.advance(filing.db, name, version)
        self.to_pull = 0
        self.arrived()

    def _turn(self, may_erase: bool) -> AbstractContextManager[object]:
        return self.erasing() if may_erase else nullcontext()

    def _take(self, db: sqlite3.Connection, take: Callable[[Item], None], page: list[Item]) -> None:
        for item in page:
            try:
                take(item)
            except ValueError:
                self.unreadable += 1
                holding.note_unreadable(db)
        self.to_pull = max(self.to_pull - len(page), 0)

    def _push(self, server: Server, name: str, listing: Listing, *, embeds: bool) -> bool:
        database = self.palace.database
        outgoing.enrol(self.palace, held := self.held()[name])
        if not embeds:
            outgoing.stop_waiting_for_vectors(self.palace, name)
        # With the lock, every transaction that has counted a statement has ended.
        with database.write_lock:
            state = self._statements, held, tuple(listing)
        with database.reading() as db:
            has_rows = self._compared.get(name) != state and stated.changes(db, held, listing)
            if not (has_rows or outgoing.changed(db, name, 1)):
                self._compared[name] = state
                return False
        with server.locked(name) as version:
            if version is None:
                return True
            # So that nothing is pushed over an erasure, or over a change that this palace has not seen.
            self._pull(server, name, version)
            with database.reading() as db:
                if former_wings.successors(db) != self._merges:
                    # What a merge brought in has yet to be sorted into shared and private.
                    return True
                batch, model = outgoing.next_batch(db, name), items.model_name(db)
                rows = stated.changes(db, held, listing) if has_rows else []
            if batch.items or rows:
                version = server.push(name, batch.items, rows, model)
        with database.writing() as db:
            batch.acknowledge(db)
            stated.acknowledge(db, name, rows)
            holding.advance(db, name, version)
        return True
