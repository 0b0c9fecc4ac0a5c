"""Doing again, in a restored palace, the erasures that were made since its backup."""

import sqlite3
from collections import defaultdict

from stillroom_palace.erasure import selection, steps, traces
from stillroom_palace.erasure.order import Order
from stillroom_palace.palace import Palace
from stillroom_palace.store import erasing


def catch_up(palace: Palace) -> None:
    """Remove the text. The last erasure is left under way, and finishing it clears the bytes of them all."""
    with palace.database.reading() as db:
        if not (orders := traces.outstanding(db)):
            return
        touched = _touched(db)
    sessions: set[str] = set()
    if cut_off := steps.unfinished(palace)[1]:
        steps.remove_text(palace, cut_off, lambda: None)
        sessions.update(cut_off.sessions)
    for order in orders:
        with palace.database.reading() as db:
            if order.action == "redact":
                chosen = selection.select(db, order)
            else:
                chosen = _select(db, order, touched[order.given_at])
        chosen.sessions = sessions = sessions | chosen.sessions
        steps.begin(palace, order, chosen)
        steps.remove_text(palace, order, lambda: None)


def _touched(db: sqlite3.Connection) -> dict[float, set[int]]:
    """Return the entries that each erasure dealt with, by its time."""
    touched = defaultdict[float, set[int]](set)
    for entry, slot, nth, session in erasing.every_entry(db):
        signs = traces.of("entry", slot.hex(), nth), traces.of("session", session)
        for (at,) in db.execute("SELECT at FROM tombstones WHERE hash IN (?, ?)", signs):
            touched[at].add(entry)
    return touched


def _select(db: sqlite3.Connection, order: Order, entries: set[int]) -> selection.Selection:
    """Only what is known to have been spared stays, since the backup may hold another version of an entry."""
    chosen = selection.Selection()
    for entry in sorted(entries):
        if parts := erasing.parts_of(db, entry):
            going = [row for row in parts if not traces.left(db, order, "spared", row["text"])]
            chosen.add(parts[0], [(row, "") for row in going])
    return chosen
