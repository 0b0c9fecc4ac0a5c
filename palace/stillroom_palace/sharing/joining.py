"""Which of a server's wings are this palace's too. A project is known by its git remote, never by its name alone."""

import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from stillroom_events.errors import NotFound
from stillroom_events.exclusion import Exclusion
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.model.entries import digest
from stillroom_palace.palace import Palace
from stillroom_palace.sharing import holding
from stillroom_palace.store import former_wings, wings
from stillroom_palace.store.database import read_meta, write_meta
from stillroom_palace.store.working_copies import same_remote
from stillroom_palace.transfer import stated_rows
from stillroom_palace.transfer.joining import merging


@dataclass(frozen=True)
class ServerWing:
    name: str
    version: int = 0
    remotes: list[str] = field(default_factory=list)
    merged_into: str | None = None
    # By the server's clock alone.
    age_s: float = 0.0

    def has_any(self, remotes: Collection[str]) -> bool:
        return any(same_remote(ours, theirs) for ours in remotes for theirs in self.remotes)


Listing = Mapping[str, ServerWing]


def choose(db: sqlite3.Connection, wing: str) -> None:
    """Note that the user gave a project this wing by name, which is as good as a remote."""
    write_meta(db, f"chosen:{digest(wing).hex()}", "")


def resolved(listing: Listing, name: str) -> str:
    for _ in listing:
        if name not in listing or not (into := listing[name].merged_into):
            break
        name = into
    return name


def remotes_of(folder: str) -> list[str]:
    return [name.removeprefix("remote:") for name in wings.identities(folder) if name.startswith("remote:")]


def excluded(db: sqlite3.Connection, exclusion: Exclusion) -> set[str]:
    folders = wings.folders_by_wing(db) if exclusion else {}
    return {wing for wing, own in folders.items() if any(map(exclusion.covers, own))}


def exchanged(
    db: sqlite3.Connection, named: Collection[str], exclusion: Exclusion
) -> dict[str, holding.Held]:
    """Return the held wings but for the excluded. Those keep their place, and catch up as if they had been offline."""
    closed = excluded(db, exclusion)
    return {name: held for name, held in holding.held(db, named).items() if held.wing not in closed}


def reach(db: sqlite3.Connection, losing: Collection[str], exclusion: Exclusion) -> list[str]:
    """Say how far an erasure goes in those of these wings that are shared."""
    shared = {held.wing for held in holding.held(db, ()).values()}.intersection(losing)
    waiting, warnings = shared & excluded(db, exclusion), []
    if going := shared - waiting:
        warnings.append(
            f"what goes from {', '.join(sorted(going))} also goes from every machine that shares it, at its next"
            " exchange, if this role may write; PostgreSQL's own logs and backups may keep it"
        )
    if waiting:
        warnings.append(
            f"what goes from {', '.join(sorted(waiting))} stays on the server and the other machines while"
            " `exclude` covers it; take the entry out of `exclude` and run `stillroom drain` to erase it there"
        )
    return warnings


def _keep_past_private(db: sqlite3.Connection, name: str) -> None:
    stated_rows.keep_private(db, [row for row in stated_rows.older(db) if row[0] == name])


@dataclass
class Joining:
    palace: Palace
    listing: Listing
    named: Collection[str]
    exclusion: Exclusion
    warnings: list[str] = field(default_factory=list)

    def follow_merges(self) -> None:
        """The server's merges come first, so of two that contradict each other the earlier stands."""
        for name in self.exchanged():
            if (into := resolved(self.listing, name)) != name and into in self.listing:
                with self.palace.database.reading() as db:
                    wing = former_wings.current(db, name)
                if self._merge(wing, into):
                    self.moved(name, into)

    def own_merges(self) -> Iterator[tuple[str, str]]:
        for name, held in self.exchanged().items():
            if held.wing != name and name in self.listing and not self.listing[name].merged_into:
                into = resolved(self.listing, held.wing)
                yield name, held.wing if into == name else into

    def moved(self, name: str, into: str) -> None:
        with self.palace.database.writing() as db:
            # If the server gets `into` only now, nothing that was said in it before is new.
            holding.move(db, name, into, keeps_terms=into in self.listing)
            self._hold(db, into, time.time())

    def visit(self, folders: Collection[str]) -> None:
        """Give a fresh clone a wing if the server knows its remote, so that it joins before anything is said."""
        for folder in folders:
            if self._by_remote(remotes_of(folder)) and not self.exclusion.covers(folder):
                with self.palace.database.writing() as db:
                    if wings.claimed(db, folder) is None:
                        wings.assign(db, folder)

    def join(self) -> list[str]:
        """Hold the wings that both sides have, and return those that the server should have and lacks."""
        with self.palace.database.reading() as db:
            remotes, folders = wings.remotes_by_wing(db), wings.folders_by_wing(db)
            here = {*self.palace.catalog.wing_sizes(), *folders, *remotes}
            named = {former_wings.current(db, name) for name in self.named} - {holding.ALL}
            wanted = here | named | ({everywhere.WING} if holding.ALL in self.named else set())
            wanted -= {held.wing for held in self._held().values()} | excluded(db, self.exclusion)
        missing = []
        for wing in sorted(wanted):
            is_named = wing in self.named or holding.ALL in self.named
            name = self._by_remote(remotes.get(wing, [])) or resolved(self.listing, wing)
            if name not in self.listing:
                missing += [wing] if is_named and name == wing else []
            elif not self._is_same(wing, name):
                self.warnings += [self._clash(name)] if is_named else []
            elif self._merge(wing, name):
                with self.palace.database.writing() as db:
                    self._hold(db, name, time.time() - self.listing[name].age_s)
        return missing

    def settle_terms(self) -> None:
        """Learn the wings' other names and remotes, and look at old entries again if more of them may go."""
        for name, held in self._held().items():
            formers = [old for old in self.listing if old != name and resolved(self.listing, old) == name]
            remotes = self.listing[name].remotes if name in self.listing else []
            with self.palace.database.reading() as db:
                names, since = former_wings.names_of(db, held.wing), digest(held.since).hex()
                (before,) = db.execute("SELECT terms FROM held_wings WHERE name = ?", (name,)).fetchone()
            if (terms := since + digest(held.is_named, *names, *formers, *remotes).hex()) == before:
                continue
            with self.palace.database.writing() as db:
                for old in formers if held.wing == name else []:
                    if not self._is_here(db, old):
                        former_wings.record(db, old, name)
                for remote in remotes:
                    wings.note_remote(db, remote, held.wing)
                # What was stated while sharing was off is of the past too.
                if not (before.startswith(since) or held.is_named):
                    _keep_past_private(db, name)
                db.execute("UPDATE held_wings SET enrolled_to = 0, terms = ? WHERE name = ?", (terms, name))

    def exchanged(self) -> dict[str, holding.Held]:
        with self.palace.database.reading() as db:
            return exchanged(db, self.named, self.exclusion)

    def _held(self) -> dict[str, holding.Held]:
        with self.palace.database.reading() as db:
            return holding.held(db, self.named)

    def _hold(self, db: sqlite3.Connection, name: str, since: float) -> None:
        if db.execute("INSERT OR IGNORE INTO held_wings (name, since) VALUES (?, ?)", (name, since)).rowcount:
            _keep_past_private(db, name)

    def _by_remote(self, remotes: Collection[str]) -> str | None:
        found = sorted((-w.age_s, w.name) for w in self.listing.values() if w.has_any(remotes))
        return resolved(self.listing, found[0][1]) if found else None

    def _is_same(self, wing: str, name: str) -> bool:
        """Tell whether a wing here is the project that the server has under this name."""
        with self.palace.database.reading() as db:
            remotes, theirs = wings.remotes_by_wing(db).get(wing, []), self.listing[name]
            is_chosen = read_meta(db, f"chosen:{digest(wing).hex()}") is not None
            # Nobody's folder gave it its name, so someone typed it.
            is_typed = (
                wing not in {*wings.folders_by_wing(db), wings.GENERAL, everywhere.WING} and not remotes
            )
        if is_chosen or is_typed or theirs.has_any(remotes):
            return True
        # Two projects may have one name, and the setting may have been meant for the other.
        return (wing in self.named or holding.ALL in self.named) and not (remotes and theirs.remotes)

    def _is_here(self, db: sqlite3.Connection, wing: str) -> bool:
        return wings.exists(db, wing) or wing in wings.folders_by_wing(db)

    def _merge(self, wing: str, into: str) -> bool:
        if wing == into:
            return True
        with self.palace.database.reading() as db:
            is_taken = self._is_here(db, into) and into not in self._held()
        if is_taken and not self._is_same(into, into):
            self.warnings.append(self._clash(into))
            return False
        with suppress(NotFound):
            merging.merge(self.palace, wing, into)
        with self.palace.database.writing() as db, stated_rows.absorbing(db):
            former_wings.record(db, wing, into)
        return True

    def _clash(self, name: str) -> str:
        return (
            f"the wing {name!r} here and the server's are different projects, so it is not shared;"
            f" rename yours with `stillroom wing-merge {name} NEW-NAME`, or run `stillroom wing-use {name}` in a fork"
        )
