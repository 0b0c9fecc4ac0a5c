"""The wings that a palace holds in common with a server, and how far it has come with each."""

import json
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass

from stillroom_events import __version__
from stillroom_palace.store import former_wings
from stillroom_palace.store.database import delete_meta, read_meta, write_meta
from stillroom_palace.store.queries import shared

ALL = "*"
# The hook that starts a worker has spoken a little before the worker sees the setting.
_STARTING_S = 60


@dataclass(frozen=True)
class Held:
    name: str
    # Its name here, which differs while a merge has yet to reach the server.
    wing: str
    is_named: bool
    since: float
    last_old_entry: int
    version: int
    entries_to: int

    def is_new(self, entry: int, at: float) -> bool:
        return entry > self.last_old_entry and at >= self.since


def begin(db: sqlite3.Connection, now: float) -> None:
    """Note when sharing was turned on. What the palace holds by then is not new."""
    if read_meta(db, "sharing_began") is None:
        write_meta(db, "sharing_began", json.dumps([now - _STARTING_S, shared.last_entry(db)]))


def end(db: sqlite3.Connection) -> None:
    """What is said while sharing is off is not new when it is turned on again."""
    delete_meta(db, "sharing_began")


def meet(db: sqlite3.Connection, server_id: str, now: float) -> None:
    """Another server has been told nothing, and is owed nothing that was said for the last one."""
    if (known := read_meta(db, "sharing_server")) not in (None, server_id):
        for table in ("held_wings", "shared_entries", "shared_rows"):
            db.execute(f"DELETE FROM {table}")
        end(db)
        begin(db, now)
    if known != server_id:
        write_meta(db, "sharing_server", server_id)
    if read_meta(db, "unreadable_to") not in (None, __version__):
        db.execute("UPDATE held_wings SET version = 0, entries_to = 0")
        delete_meta(db, "unreadable_to")


def note_unreadable(db: sqlite3.Connection) -> None:
    """Have the next version of Stillroom pull everything again, since it may understand what this one did not."""
    write_meta(db, "unreadable_to", __version__)


def held(db: sqlite3.Connection, named: Collection[str]) -> dict[str, Held]:
    _, last_old = json.loads(read_meta(db, "sharing_began") or "")
    found, since = {}, shared.held_since(db)
    for row in db.execute("SELECT * FROM held_wings").fetchall():
        wing = former_wings.current(db, name := row["name"])
        # A name that it had does not count: the wing that it was merged into may have a private past.
        is_whole = ALL in named or wing in named
        found[name] = Held(name, wing, is_whole, since[name], last_old, row["version"], row["entries_to"])
    return found


def advance(db: sqlite3.Connection, name: str, version: int) -> None:
    db.execute("UPDATE held_wings SET version = ?1, entries_to = ?1 WHERE name = ?2", (version, name))


def note_progress(db: sqlite3.Connection, name: str, entries_to: int) -> None:
    db.execute("UPDATE held_wings SET entries_to = ? WHERE name = ?", (entries_to, name))


def rewind(db: sqlite3.Connection, name: str) -> None:
    """Pull and push the whole wing again."""
    advance(db, name, 0)
    db.execute(
        "UPDATE shared_entries SET sent = NULL, changed = changed + 1 WHERE name = ?"
        " AND (entry IS NOT NULL OR erasures OR changed)",
        (name,),
    )


def move(db: sqlite3.Connection, name: str, into: str, *, keeps_terms: bool) -> None:
    """Follow a merge on the server, where the moved items are pulled again under their new wing."""
    for table in ("shared_entries", "shared_rows"):
        db.execute(f"UPDATE OR IGNORE {table} SET name = ? WHERE name = ?", (into, name))
        db.execute(f"DELETE FROM {table} WHERE name = ?", (name,))
    renaming = "UPDATE OR IGNORE held_wings SET name = ?, version = 0, entries_to = 0, enrolled_to = 0 WHERE name = ?"
    if keeps_terms:
        db.execute(renaming, (into, name))
    db.execute("DELETE FROM held_wings WHERE name = ?", (name,))
