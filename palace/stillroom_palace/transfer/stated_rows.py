"""What people stated in a wing, under the keys that a server knows it by, and which of it stays on this machine."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.model.entries import digest
from stillroom_palace.store import former_wings
from stillroom_palace.store.queries import shared
from stillroom_palace.store.tables import uses as tables
from stillroom_palace.store.tables.declaration import Nature, Table

Row = dict[str, Any]
# In `shared_rows`: it is of the time before its wing was joined, and goes only if the wing is named.
PRIVATE = "private"
INVALIDATION = "invalidation"


def types() -> dict[str, Table]:
    found = tables.exports().items()
    return {type: table for type, (table, _) in found if table.nature == Nature.STATED or table.drawer}


def identity(db: sqlite3.Connection, table: Table) -> list[str]:
    primary = db.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", (table.name,))
    return (
        [table.key] if table.key else ["drawer_id" if name == table.drawer else name for (name,) in primary]
    )


def of_wing(
    db: sqlite3.Connection, wing: str, among: Mapping[str, Table] | None = None
) -> Iterator[tuple[str, Row]]:
    """What holds in every wing travels with the wing of rules for every project."""
    own = (wing, None) if wing == everywhere.WING else (wing,)
    for type, table in (among or types()).items():
        names = identity(db, table)
        for row in tables.exported(db, type, wing):
            if row.get("wing", wing) in own:
                yield f"{type}:{digest(*(row[name] for name in names)).hex()}", row
    if wing == everywhere.WING:
        for triple, at in db.execute(
            "SELECT * FROM invalidations WHERE triple IN (SELECT triple FROM facts WHERE wing IS NULL)"
        ):
            row = {"type": INVALIDATION, "triple": triple.hex(), "ended_at": at}
            yield f"{INVALIDATION}:{digest(triple.hex(), at).hex()}", row


def older(db: sqlite3.Connection) -> set[tuple[str, str]]:
    """Return the held wing and key of each row that may predate it. What hangs on a drawer goes where that goes."""
    loose = {type: table for type, table in types().items() if table.key or not table.drawer}
    return {
        (name, key)
        for name, since in shared.held_since(db).items()
        for key, row in of_wing(db, former_wings.current(db, name), loose)
        if not ((time := loose[row["type"]].time) and since <= (row[time] or 0))
    }


@contextmanager
def absorbing(db: sqlite3.Connection) -> Iterator[None]:
    """Keep private the past that a merge brings into a held wing. No date tells that from what waits to be pushed."""
    private = set(map(tuple, db.execute("SELECT name, key FROM shared_rows WHERE base = ?", (PRIVATE,))))
    public = {
        key
        for name in shared.held_since(db)
        for key, _ in of_wing(db, former_wings.current(db, name))
        if (name, key) not in private
    }
    yield
    keep_private(db, [(name, key) for name, key in older(db) if key not in public])


def keep_private(db: sqlite3.Connection, rows: Iterable[tuple[str, str]]) -> None:
    db.executemany(f"INSERT OR IGNORE INTO shared_rows VALUES (?, ?, '{PRIVATE}')", rows)
