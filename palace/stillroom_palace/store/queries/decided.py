"""Decisions and claims, with the drawers that state them. A sentence is `text[start:end]` of its row."""

import sqlite3

from stillroom_palace.store.queries.record import COLUMNS


def in_session(db: sqlite3.Connection, wing: str, session_id: str) -> sqlite3.Cursor:
    """Return a session's outright decisions as they were made, also replaced ones. A plan only proposes."""
    query = f"""
        SELECT {COLUMNS}, s.start, s.end, s.voice
        FROM entries e CROSS JOIN drawers d ON d.entry = e.id CROSS JOIN statements s ON s.drawer = d.id
        WHERE e.session_id = ? AND +e.wing = ? AND e.kind != 'plan' AND s.category = 'decision' AND s.firm
        AND NOT e.rewound ORDER BY e.authored_at, d.id, s.start
    """
    return db.execute(query, (session_id, wing))


def in_wing(db: sqlite3.Connection, wing: str, since: float, until: float, limit: int) -> sqlite3.Cursor:
    """Return a period's decisions, newest first, with `superseded_by`, `outdated`, and whose they are as `role`."""
    query = f"""
        SELECT s.start, s.end, later.drawer_id AS superseded_by,
            EXISTS (SELECT 1 FROM withdrawn w WHERE w.drawer = s.drawer AND w.start < s.end AND w.end > s.start)
            AS outdated, iif(e.role = 'assistant', e.role, s.voice) AS role, {COLUMNS.replace(" e.role,", "")}
        FROM statements s CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
        LEFT JOIN supersessions x ON x.drawer = s.drawer AND x.start = s.start
        LEFT JOIN drawers later ON later.id = x.successor
        WHERE s.wing = ?1 AND e.wing = ?1 AND s.category = 'decision'
        AND (s.firm OR later.id IS NOT NULL OR s.drawer IN (SELECT successor FROM supersessions))
        AND s.authored_at >= ?2 AND s.authored_at < ?3 ORDER BY s.authored_at DESC, s.drawer DESC, s.start LIMIT ?4
    """
    return db.execute(query, (wing, since, until, limit))


def claims(db: sqlite3.Connection, wing: str, everywhere: str) -> list[sqlite3.Row]:
    """Return a wing's claims. A headless run speaks as `program`, and gives no standing rule.

    Nor does a colleague, whose rules must not replace the user's.
    """
    query = """
        SELECT c.drawer, d.drawer_id, c.start, d.entry, e.authored_at, iif(e.headless, 'program', c.voice), c.claim
        FROM claims c CROSS JOIN drawers d ON d.id = c.drawer CROSS JOIN entries e ON e.id = d.entry
        WHERE c.wing = :wing AND (e.author IS NULL OR c.wing != :everywhere) AND NOT (
            (e.headless OR e.author IS NOT NULL)
            AND EXISTS (SELECT 1 FROM preferences p WHERE p.drawer = c.drawer AND p.start = c.start))
    """
    return db.execute(query, {"wing": wing, "everywhere": everywhere}).fetchall()


def supersessions(db: sqlite3.Connection, wing: str) -> set[tuple[int, int, int]]:
    """Return the drawer, start and successor of each replaced claim of a wing."""
    query = """
        SELECT s.drawer, s.start, s.successor
        FROM supersessions s CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
        LEFT JOIN claims c ON c.drawer = s.drawer AND c.start = s.start WHERE coalesce(c.wing, e.wing) = ?
    """
    return {tuple(row) for row in db.execute(query, (wing,))}


def had_ended(db: sqlite3.Connection, slot: bytes, at: float) -> bool:
    """Tell whether something in a slot's entries was superseded or withdrawn before a time."""
    query = """
        SELECT 1 FROM entries e CROSS JOIN drawers d ON d.entry = e.id WHERE e.slot = ?1 AND (EXISTS (
            SELECT 1 FROM supersessions s CROSS JOIN drawers r ON r.id = s.successor
            CROSS JOIN entries later ON later.id = r.entry WHERE s.drawer = d.id AND later.authored_at < ?2
        ) OR EXISTS (SELECT 1 FROM withdrawals w WHERE w.drawer = d.id AND w.ended_at < ?2))
    """
    return db.execute(query, (slot, at)).fetchone() is not None
