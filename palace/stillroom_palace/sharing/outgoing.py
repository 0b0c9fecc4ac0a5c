"""The entries that a palace has to push."""

import json
import sqlite3
from dataclasses import dataclass, field
from functools import cache

from stillroom_palace.model.entries import Kind, digest
from stillroom_palace.palace import Palace
from stillroom_palace.sharing import items
from stillroom_palace.sharing.holding import Held
from stillroom_palace.sharing.items import Item
from stillroom_palace.store import entries
from stillroom_palace.store.queries import shared

_ENROLLED_AT_ONCE, _ENTRIES, _CHARS = 2000, 400, 4_000_000
_ENROL = """
    INSERT INTO shared_entries (name, key, entry, copy, session, changed, awaits_vector)
    VALUES (:name, :key, :entry, :copy, :session, NOT :lacks_vector, :lacks_vector)
    ON CONFLICT DO UPDATE SET entry = :entry, copy = :copy, changed = changed + 1, awaits_vector = :lacks_vector
"""
_SENT = """
    UPDATE shared_entries SET sent = :sent, erasures = :erasures, changed = max(changed - :changed, 0),
        erased = max(erased - :erased, 0), awaits_vector = :awaits_vector, copy = :copy
    WHERE name = :name AND key = :key
"""


@dataclass
class Batch:
    items: list[Item] = field(default_factory=list)
    receipts: list[dict[str, object]] = field(default_factory=list)

    def acknowledge(self, db: sqlite3.Connection) -> None:
        """What changed while the batch was on its way stays to be pushed."""
        db.executemany(_SENT, self.receipts)


def session_hash(session_id: str | None) -> bytes | None:
    return digest("session", session_id) if session_id else None


def enrol(palace: Palace, held: Held) -> None:
    """Choose which of the entries that were filed since the last time may leave this machine."""
    while True:
        with palace.database.reading() as db:
            (after,) = db.execute(
                "SELECT enrolled_to FROM held_wings WHERE name = ?", (held.name,)
            ).fetchone()
            through = min(shared.last_entry(db), after + _ENROLLED_AT_ONCE)
        if through <= after:
            return
        with palace.database.writing() as db:
            for entry in _leaving(db, held, shared.unshared(db, held.wing, held.name, after, through)):
                row = {**dict(entry), "name": held.name, "entry": entry["id"], "key": _key(db, held, entry)}
                db.execute(_ENROL, row | {"session": session_hash(entry["session_id"])})
            db.execute("UPDATE held_wings SET enrolled_to = ? WHERE name = ?", (through, held.name))


def _leaving(db: sqlite3.Connection, held: Held, found: list[sqlite3.Row]) -> list[sqlite3.Row]:
    @cache
    def is_new_session(session_id: str) -> bool:
        return held.is_new(*shared.session_start(db, session_id))

    def is_new(entry: sqlite3.Row) -> bool:
        if entry["session_id"]:
            return is_new_session(entry["session_id"])
        is_remembered = entry["kind"] == Kind.NOTE and not entry["source_file"]
        return is_remembered and held.is_new(entry["id"], entry["authored_at"])

    return [entry for entry in found if held.is_named or is_new(entry)]


def _key(db: sqlite3.Connection, held: Held, entry: sqlite3.Row) -> str:
    """Another machine may have given this place in the slot to another record with the same words."""
    key = f"{entry['slot'].hex()}:{entry['nth']}"
    query = "SELECT 1 FROM shared_entries WHERE name = ? AND key = ? AND +entry IS NOT NULL"
    return f"{key}:{(entry['copy'] or b'').hex()}" if db.execute(query, (held.name, key)).fetchone() else key


def stop_waiting_for_vectors(palace: Palace, name: str) -> None:
    """A new entry waits for its vector, so that no other machine computes it, but only while one is coming."""
    waiting = "shared_entries INDEXED BY shared_unsent"
    which = "WHERE name = ? AND sent IS NULL AND changed = 0"
    with palace.database.reading() as db:
        if not db.execute(f"SELECT 1 FROM {waiting} {which}", (name,)).fetchone():
            return
    with palace.database.writing() as db:
        db.execute(f"UPDATE {waiting} SET changed = 1 {which}", (name,))


def count(db: sqlite3.Connection, name: str) -> int:
    query = """
        SELECT (SELECT count(*) FROM shared_entries INDEXED BY shared_changed WHERE name = ?1 AND changed > 0)
        + (SELECT count(*) FROM shared_entries INDEXED BY shared_unsent
           WHERE name = ?1 AND sent IS NULL AND changed = 0)
    """
    return int(db.execute(query, (name,)).fetchone()[0])


def changed(db: sqlite3.Connection, name: str, most: int = _ENTRIES) -> list[sqlite3.Row]:
    query = "SELECT * FROM shared_entries INDEXED BY shared_changed WHERE name = ? AND changed > 0 LIMIT ?"
    return db.execute(query, (name, most)).fetchall()


def next_batch(db: sqlite3.Connection, name: str) -> Batch:
    batch, chars = Batch(), 0
    for link in changed(db, name):
        receipt, entry = dict(link), link["entry"]
        batch.receipts.append(receipt)
        if entry and not entries.parts(db, entry):
            # Lost to a damaged file, which is no reason for the others to lose it.
            receipt["sent"] = link["sent"] or b""
            continue
        item = items.of_entry(db, link["key"], entry) if entry else Item(link["key"], None)
        if entry:
            receipt["copy"] = bytes.fromhex(entries.by_number(db, entry)["copy_hash"] or "")
            is_own = link["awaits_vector"] or not item.author
            receipt["awaits_vector"] = is_own and any(
                not row["digest"] for row in shared.vectors_of(db, entry)
            )
        item.erasures = link["erasures"] + bool(link["erased"])
        item.graves = _graves(db, link) if item.erasures else None
        receipt |= {"sent": items.fingerprint(item.body), "erasures": item.erasures}
        if receipt["sent"] != link["sent"] or link["erased"] or (link["awaits_vector"] and item.vectors):
            batch.items.append(item)
        if (chars := chars + len(item.body or "")) > _CHARS:
            break
    return batch


def _graves(db: sqlite3.Connection, link: sqlite3.Row) -> str:
    slot = bytes.fromhex(link["key"].partition(":")[0])
    found = db.execute("SELECT * FROM tombstones WHERE hash IN (?, ?)", (slot, link["session"])).fetchall()
    graves = [(row["hash"].hex(), row["at"], bool(row["awaited"])) for row in found]
    # Without a tombstone it was pruned from a file, which may bring it back.
    return json.dumps(
        {"tombstones": graves, "copy_hash": link["copy"].hex() if graves and link["copy"] else None}
    )
