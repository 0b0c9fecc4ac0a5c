"""Listing the conflicts that the rules could not settle, and taking the user's word on one."""

import sqlite3

from stillroom_events.errors import NotFound, StillroomError
from stillroom_events.operations.curation import Checked, Conflict, Settled, Side
from stillroom_palace.knowledge.curation import passes
from stillroom_palace.palace import Palace
from stillroom_palace.store import drawers
from stillroom_palace.store.queries import record


def check(palace: Palace, wing: str | None = None) -> Checked:
    """Return the open conflicts of a wing, or of all, newest first."""
    _catch_up(palace)
    with palace.database.reading() as db:
        rows = db.execute("SELECT * FROM conflicts WHERE wing = coalesce(?, wing)", (wing,)).fetchall()
        found = [
            Conflict(conflict_id=row["conflict_id"], wing=row["wing"], earlier=earlier, later=later)
            for row in rows
            if (earlier := _side(db, row, "earlier")) and (later := _side(db, row, "later"))
        ]
    return Checked(conflicts=sorted(found, key=lambda conflict: conflict.later.authored_at, reverse=True))


def settle(palace: Palace, conflict_id: str, keep: str | None) -> Settled:
    """Keep one drawer's claim, or with None both. Settling a conflict again changes the verdict."""
    conflict_id, keep = conflict_id.lower(), keep and keep.lower()
    _catch_up(palace)
    with palace.database.writing() as db:
        wing, earlier, later = row = _parties(db, conflict_id)
        if keep not in (None, earlier, later):
            raise StillroomError(f"`keep` must be one of this conflict's drawers: {earlier} or {later}")
        db.execute("INSERT OR REPLACE INTO settlements VALUES (?, ?, ?, ?, ?)", (conflict_id, *row, keep))
        db.execute("INSERT INTO unweighed (wing) VALUES (?)", (wing,))
    _catch_up(palace)
    if keep is None:
        return Settled(conflict_id=conflict_id, kept=[earlier, later], superseded=None)
    return Settled(conflict_id=conflict_id, kept=[keep], superseded=later if keep == earlier else earlier)


def _catch_up(palace: Palace) -> None:
    while passes.read_new(palace):
        pass


def _parties(db: sqlite3.Connection, conflict_id: str) -> tuple[str, ...]:
    """Return the wing and the two drawers' ids of a conflict that is open or was settled."""
    query = "SELECT wing, earlier, later FROM {} WHERE conflict_id = ?"
    if row := db.execute(query.format("conflicts"), (conflict_id,)).fetchone():
        return row["wing"], *(side["drawer_id"] for side in record.numbered(db, row[1:]))
    if row := db.execute(query.format("settlements"), (conflict_id,)).fetchone():
        return tuple(row)
    raise NotFound(f"there is no conflict {conflict_id!r}; `stillroom check` lists them")


def _side(db: sqlite3.Connection, conflict: sqlite3.Row, which: str) -> Side | None:
    drawer, start = conflict[which], conflict[f"{which}_start"]
    claim = db.execute("SELECT end FROM claims WHERE drawer = ? AND start = ?", (drawer, start)).fetchone()
    if claim is None:
        return None
    row = record.drawer(db, drawer)
    text, authored_at = row["text"][start : claim["end"]], drawers.iso(row["authored_at"])
    return Side(drawer_id=row["drawer_id"], role=row["role"], authored_at=authored_at, text=text)
