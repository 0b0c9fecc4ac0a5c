"""Listing the conflicts that the rules could not settle, and taking the user's word on one."""

import sqlite3

from stillroom_events.errors import NotFound, StillroomError
from stillroom_events.operations.curation import Checked, Conflict, Settled, Side
from stillroom_palace.knowledge.curation import statements, supersession
from stillroom_palace.palace import Palace
from stillroom_palace.store import drawers

_SIDE = """
    SELECT d.drawer_id, e.role, e.authored_at, d.text, c.start, c.end
    FROM claims c JOIN drawers d ON d.id = c.drawer JOIN entries e ON e.id = d.entry
    WHERE c.drawer = ? AND c.start = ?
"""
_PARTIES = """
    SELECT c.wing, a.drawer_id AS earlier, b.drawer_id AS later
    FROM conflicts c JOIN drawers a ON a.id = c.earlier JOIN drawers b ON b.id = c.later WHERE conflict_id = :id
    UNION ALL SELECT wing, earlier, later FROM settlements WHERE conflict_id = :id
"""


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
        if (row := db.execute(_PARTIES, {"id": conflict_id}).fetchone()) is None:
            raise NotFound(f"there is no conflict {conflict_id!r}; `stillroom check` lists them")
        wing, earlier, later = row
        if keep not in (None, earlier, later):
            raise StillroomError(f"`keep` must be one of this conflict's drawers: {earlier} or {later}")
        db.execute("INSERT OR REPLACE INTO settlements VALUES (?, ?, ?, ?, ?)", (conflict_id, *row, keep))
        db.execute("INSERT INTO unweighed (wing) VALUES (?)", (wing,))
    _catch_up(palace)
    if keep is None:
        return Settled(conflict_id=conflict_id, kept=[earlier, later], superseded=None)
    return Settled(conflict_id=conflict_id, kept=[keep], superseded=later if keep == earlier else earlier)


def _catch_up(palace: Palace) -> None:
    while statements.catch_up(palace) or supersession.catch_up(palace):
        pass


def _side(db: sqlite3.Connection, conflict: sqlite3.Row, which: str) -> Side | None:
    row = db.execute(_SIDE, (conflict[which], conflict[f"{which}_start"])).fetchone()
    if row is None:
        return None
    text, authored_at = row["text"][row["start"] : row["end"]], drawers.iso(row["authored_at"])
    return Side(drawer_id=row["drawer_id"], role=row["role"], authored_at=authored_at, text=text)
