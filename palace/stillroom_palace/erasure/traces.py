"""What an erasure notes of its work, so that it can be done again on an older copy of the palace.

A trace is a tombstone dated with the erasure's own time, and `restore` carries those over. The order is not kept.
"""

import sqlite3

from stillroom_palace.erasure.order import Order
from stillroom_palace.model.entries import digest
from stillroom_palace.store.database import read_meta, write_meta


def of(*what: object) -> bytes:
    return digest("trace", *what)


def leave(db: sqlite3.Connection, order: Order, *what: object) -> None:
    db.execute("INSERT OR IGNORE INTO tombstones (hash, at) VALUES (?, ?)", (of(*what), order.given_at))


def left(db: sqlite3.Connection, order: Order, *what: object) -> bool:
    query = "SELECT 1 FROM tombstones WHERE hash = ? AND at = ?"
    return order.replayed and db.execute(query, (of(*what), order.given_at)).fetchone() is not None


def note_carried_out(db: sqlite3.Connection, order: Order) -> None:
    leave(db, order, "erasure", order.action)
    write_meta(db, f"erased:{order.given_at!r}", order.action)


def outstanding(db: sqlite3.Connection) -> list[Order]:
    """Return the erasures that were made in another copy of the palace and not in this one, oldest first."""
    orders = [
        Order(action, given_at=at, replayed=True)
        for action in ("forget", "prune", "redact")
        for (at,) in db.execute("SELECT at FROM tombstones WHERE hash = ?", (of("erasure", action),))
        if read_meta(db, f"erased:{at!r}") is None
    ]
    return sorted(orders, key=lambda order: order.given_at)
