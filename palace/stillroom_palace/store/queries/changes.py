"""Claims that were replaced or are disputed, with their sentences. A wing of None is every wing."""

import json
import sqlite3

from stillroom_palace.store.drawers import RIVALS


def replaced_near(db: sqlite3.Connection, drawers: list[int]) -> list[sqlite3.Row]:
    """Return the replaced claims of these drawers' wings in the order of the changes, with their successors'."""
    query = """
        SELECT s.drawer, s.start, s.successor, c.claim,
               (SELECT json_group_array(claim) FROM claims WHERE drawer = s.successor) AS later_claims
        FROM supersessions s JOIN claims c USING (drawer, start)
        WHERE c.wing IN (
            SELECT e.wing FROM json_each(?) JOIN drawers d ON d.id = value JOIN entries e ON e.id = d.entry
        )
        ORDER BY (SELECT e.authored_at FROM drawers d JOIN entries e ON e.id = d.entry WHERE d.id = s.successor)
    """
    return db.execute(query, (json.dumps(drawers),)).fetchall()


def last_replaced(db: sqlite3.Connection, wing: str | None) -> list[sqlite3.Row]:
    """Return each replaced sentence whose successor still holds."""
    query = """
        SELECT e.wing, old.drawer_id, new.drawer_id AS successor,
               substr(old.text, c.start + 1, c.end - c.start) AS sentence
        FROM supersessions s JOIN claims c ON (c.drawer, c.start) = (s.drawer, s.start)
        JOIN drawers old ON old.id = s.drawer JOIN entries e ON e.id = old.entry
        JOIN drawers new ON new.id = s.successor
        WHERE (:wing IS NULL OR e.wing = :wing) AND s.successor NOT IN (SELECT drawer FROM supersessions)
    """
    return db.execute(query, {"wing": wing}).fetchall()


def open_conflicts(db: sqlite3.Connection, wing: str | None) -> list[sqlite3.Row]:
    """Return each conflict's wing, then the number, id and sentence of its earlier side and of its later."""
    query = """
        SELECT k.wing, a.id, a.drawer_id, substr(a.text, x.start + 1, x.end - x.start),
               b.id, b.drawer_id, substr(b.text, y.start + 1, y.end - y.start)
        FROM conflicts k JOIN drawers a ON a.id = k.earlier JOIN drawers b ON b.id = k.later
        JOIN claims x ON (x.drawer, x.start) = (k.earlier, k.earlier_start)
        JOIN claims y ON (y.drawer, y.start) = (k.later, k.later_start)
        WHERE :wing IS NULL OR k.wing = :wing
    """
    return db.execute(query, {"wing": wing}).fetchall()


def rivals(db: sqlite3.Connection, drawer_id: str) -> str | None:
    """Return the ids of the drawers in open conflict with this one, between commas."""
    query = f"SELECT {RIVALS} FROM drawers d WHERE d.drawer_id = ?"
    return db.execute(query, (drawer_id,)).fetchone()[0] or None
