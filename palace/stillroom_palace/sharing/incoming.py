"""Filing the entries that other machines pushed, with their changes and erasures."""

import json
from collections.abc import Mapping

from pydantic import BaseModel

from stillroom_palace.erasure import removal, traces
from stillroom_palace.erasure.order import Order
from stillroom_palace.sharing import items, redactions
from stillroom_palace.sharing.items import Item
from stillroom_palace.sharing.outgoing import session_hash
from stillroom_palace.store import copies, entries, erasing, former_wings, tombstones
from stillroom_palace.store.filing import Filing
from stillroom_palace.store.queries import shared
from stillroom_palace.store.tables import uses as tables
from stillroom_palace.store.tables.declaration import Hash, Moment
from stillroom_palace.transfer.jsonl.saved import SavedEntry

_LABELS = ("room", "tool", "target", "call_id", "branch")
_MARKS = ("from_hook", "session_id", "authored_at", "source_file", "source_line", "headless", "rewound")
_LINK = """
    INSERT INTO shared_entries (name, key, entry, copy, session, sent, erasures, changed, erased)
    VALUES (:name, :key, :entry, :copy, :session, :sent, :erasures, :changed, :erased)
    ON CONFLICT DO UPDATE SET entry = :entry, copy = coalesce(:copy, copy), sent = :sent, erasures = :erasures,
        changed = :changed, erased = :erased
"""


class _Graves(BaseModel):
    tombstones: list[tuple[Hash, Moment, bool]] = []
    copy_hash: Hash | None = None


class Arrivals:
    """One transaction's worth. No other erasure may be under way if an item brings one."""

    def __init__(self, filing: Filing, name: str) -> None:
        self.filing, self.db, self.name = filing, filing.db, name
        self.wing = former_wings.current(self.db, name)
        # An order without selectors. It is what the worker goes by to clear the bytes, logs and indexes.
        self.order = Order("forget", replayed=True, from_elsewhere=True)
        self.has_erased = False
        self._new_graves: set[bytes] = set()
        self._taken: list[tuple[int, Item]] = []

    def finish(self) -> None:
        """Store the vectors, erase the rest of each forgotten session, and leave the erasure for the worker."""
        # Only now, as each would make the keyword index write out its buffer.
        for entry, item in self._taken:
            items.take_vectors(self.filing, entry, item)
        for session_id in erasing.names(self.db, "session_id") if self._new_graves else []:
            if session_hash(session_id) in self._new_graves:
                for entry in shared.of_session(self.db, self.wing, session_id):
                    self.db.execute("UPDATE shared_entries SET erased = erased + 1 WHERE entry = ?", (entry,))
                    self._erase(entry, {})
        if self.has_erased:
            self.db.execute("INSERT INTO erasure VALUES (1, ?)", (self.order.packed(),))
            traces.note_carried_out(self.db, self.order)

    def take(self, item: Item) -> None:
        """Raises `ValueError`, before it changes anything, if the item cannot be read."""
        db, theirs = self.db, item.saved() if item.body else None
        graves = _Graves.model_validate_json(item.graves or "{}")
        link = db.execute("SELECT * FROM shared_entries WHERE name = ? AND key = ?", (self.name, item.key))
        link = link.fetchone()
        entry = link["entry"] if link else self._find(item, theirs, graves)
        known = link["erasures"] if link else 0
        erased_there = item.erasures > known
        # The server knows of fewer erasures than it once did if it was restored from a backup.
        erased_here = (
            bool(link["erased"] or item.erasures < known) if link else self._was_forgotten(item, theirs)
        )
        changed = bool(link and link["changed"]) or erased_here
        if entry and not entries.parts(db, entry):
            entry, changed = None, erased_here
        if theirs is None:
            if entry and erased_there:
                entry = self._erase(entry, {})
            elif entry and link and not changed:
                self.filing.remove(entry)
                entry = None
            changed, erased_here = entry is not None, False
        elif entry:
            mine = items.saved_entry(db, entry)
            changed = changed and not (link and items.fingerprint(items.body_of(mine)) == link["sent"])
            merged = _merged(mine, theirs, changed, erased_here, erased_there)
            entry = self._revise(entry, mine, merged, is_erasure=erased_there)
            changed = erased_here or merged != theirs
        elif not changed and (
            link or not (theirs.copy_hash and copies.has(db, bytes.fromhex(theirs.copy_hash)))
        ):
            entry = theirs.model_copy(update={"author": item.author}).add(self.filing, self.wing)
        if erased_there:
            self._bury(graves)
        if entry:
            self._taken.append((entry, item))
        copy = theirs.copy_hash if theirs else graves.copy_hash
        row = {"name": self.name, "key": item.key, "entry": entry, "copy": copy and bytes.fromhex(copy)}
        row |= {"session": theirs and session_hash(theirs.session_id), "sent": items.fingerprint(item.body)}
        db.execute(
            _LINK, row | {"erasures": max(item.erasures, known), "changed": changed, "erased": erased_here}
        )

    def _find(self, item: Item, theirs: SavedEntry | None, graves: _Graves) -> int | None:
        """This palace may have read the same transcript itself."""
        copy = theirs.copy_hash if theirs else graves.copy_hash
        if copy and (owner := shared.owner_of(self.db, bytes.fromhex(copy))):
            return owner
        slot, nth, *_ = item.key.split(":")
        twin = entries.at(self.db, bytes.fromhex(slot), int(nth))
        if (
            twin is None
            or self.db.execute("SELECT 1 FROM shared_entries WHERE entry = ?", (twin["id"],)).fetchone()
        ):
            return None
        is_another = theirs and copy and twin["has_copy"] and not (theirs.from_hook or twin["from_hook"])
        return None if is_another else int(twin["id"])

    def _was_forgotten(self, item: Item, theirs: SavedEntry | None) -> bool:
        if theirs is None:
            return False
        is_traced = not item.erasures and tombstones.has_slot(
            self.db, traces.of("entry", theirs.slot, theirs.nth)
        )
        return is_traced or tombstones.has_name(self.db, "session", theirs.session_id)

    def _bury(self, graves: _Graves) -> None:
        for name, at, awaited in graves.tombstones:
            if not tombstones.has_slot(self.db, grave := bytes.fromhex(name)):
                self.db.execute("INSERT INTO tombstones VALUES (?, ?, ?)", (grave, at, awaited))
                self._new_graves.add(grave)
        if graves.copy_hash:
            copies.add(self.db, bytes.fromhex(graves.copy_hash))

    def _erase(self, entry: int, staying: Mapping[int, str]) -> int | None:
        """Forget the drawers that are not these, as `forget` would. Return the entry if any is left."""
        row, parts = entries.by_number(self.db, entry), entries.parts(self.db, entry)
        going = [part for part in parts if staying.get(part["part"]) != part["text"]]
        self.has_erased = True
        if row["session_id"] and row["session_id"] not in self.order.sessions:
            self.order.sessions.append(row["session_id"])
        for part in going:
            tombstones.bury_name(self.db, "drawer", part["drawer_id"])
        if going:
            order = Order("forget", [part["drawer_id"] for part in going], given_at=self.order.given_at)
            chosen = {"entry": entry, "chars": row["chars"], "parts": json.dumps([p["part"] for p in going])}
            removal.carry_out(self.filing, order, chosen)
        return entry if len(going) < len(parts) else None

    def _revise(self, entry: int, mine: SavedEntry, now: SavedEntry, *, is_erasure: bool) -> int | None:
        db = self.db
        differing = {
            name: getattr(now, name) for name in _LABELS + _MARKS if getattr(now, name) != getattr(mine, name)
        }
        if is_erasure and (now.drawers != mine.drawers or differing.keys() & _LABELS):
            # A passage that was only redacted is replaced below, and keeps its pin and its rating.
            if not self._erase(
                entry, {part: text for part, text in mine.drawers.items() if part in now.drawers}
            ):
                return None
            differing |= {name: getattr(now, name) for name in _LABELS}
        if differing:
            entries.change(db, entry, **differing)
            self.filing.revise([entry])
        if is_erasure or now.drawers != mine.drawers:
            self._reword(entry, mine, now)
        if now.copy_hash and now.copy_hash != mine.copy_hash:
            copies.add(db, copy := bytes.fromhex(now.copy_hash))
            db.execute("INSERT OR REPLACE INTO own_copies VALUES (?, ?)", (entry, copy))
        if now.outdated != mine.outdated:
            change = "INSERT OR IGNORE INTO outdated VALUES (?, NULL)"
            change = change if now.outdated else "DELETE FROM outdated WHERE drawer = ?"
            db.executemany(change, [(part["id"],) for part in entries.parts(db, entry)])
        return entry

    def _reword(self, entry: int, mine: SavedEntry, now: SavedEntry) -> None:
        parts = entries.parts(self.db, entry)
        if {row["part"]: row["text"] for row in parts} == now.drawers:
            return
        hanging = {row["part"]: tables.hanging_on(self.db, row["id"]) for row in parts}
        self.filing.remove_drawers(entry)
        entries.change(self.db, entry, chars=len(now.text))
        names = mine.model_copy(update={"drawers": now.drawers}).drawer_ids
        for name, (part, text) in zip(names, now.drawers.items(), strict=True):
            drawer = self.filing.add_drawer(entry, name, part, text, mine.role, mine.kind)
            for table, column, kept in hanging.get(part, []):
                tables.insert(self.db, table, {**dict(kept), column: drawer})


def _merged(
    mine: SavedEntry, theirs: SavedEntry, changed: bool, erased_here: bool, erased_there: bool
) -> SavedEntry:
    if erased_here and erased_there:
        drawers = {
            part: redactions.combined(text, theirs.drawers[part])
            for part, text in mine.drawers.items()
            if part in theirs.drawers
        }
        labels = {name: None for name in ("target", "branch") if getattr(mine, name) != getattr(theirs, name)}
        plain: dict[str, object] = {"room": tombstones.UNNAMED_TOOL} if mine.room != theirs.room else {}
        plain |= {"tool": tombstones.UNNAMED_TOOL} if mine.tool != theirs.tool else {}
        return mine.model_copy(update={"drawers": drawers, **labels, **plain})
    if erased_here or erased_there:
        return mine if erased_here else theirs
    # A transcript's account is better than a hook's, whichever comes last.
    if mine.from_hook != theirs.from_hook:
        return theirs if mine.from_hook else mine
    return mine if changed else theirs
