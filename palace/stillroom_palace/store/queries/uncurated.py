"""What waits for curation's pass, or for the curator agent."""

import sqlite3

from stillroom_palace.store import drawers

_UNCLEARED = """
    e.kind = 'message' AND e.agent_id IS NULL AND e.session_id IS NOT NULL
    AND d.id > coalesce((SELECT through FROM curator_marks m WHERE m.session_id = e.session_id), 0)
"""


def put_in_line(db: sqlite3.Connection, after: int, through: int) -> None:
    """Have a range of drawers wait for their sessions to end."""
    query = """
        INSERT OR IGNORE INTO uncurated SELECT d.id, coalesce(e.session_id, '')
        FROM drawers d CROSS JOIN entries e ON e.id = d.entry WHERE d.id > ? AND d.id <= ?
    """
    db.execute(query, (after, through))


def sessions(db: sqlite3.Connection, wing: str) -> list[sqlite3.Row]:
    """Return the sessions with prompts beyond the curator's mark, latest first. `first` is a drawer's number."""
    query = f"""
        SELECT e.session_id, max(e.authored_at) AS last_at, sum(d.chars) AS chars,
            count(DISTINCT e.id) FILTER (WHERE e.role = 'user') AS prompts,
            min(d.id) FILTER (WHERE e.role = 'user') AS first
        FROM entries e JOIN drawers d ON d.entry = e.id WHERE e.wing = ? AND {_UNCLEARED}
        GROUP BY e.session_id HAVING prompts ORDER BY last_at DESC
    """
    return db.execute(query, (wing,)).fetchall()


def dialogue(db: sqlite3.Connection, session_id: str) -> sqlite3.Cursor:
    """Return a session's messages beyond the curator's mark, as filed, in rows for `drawers.as_drawer`."""
    return db.execute(
        f"{drawers.SELECT} WHERE e.session_id = ? AND {_UNCLEARED} ORDER BY d.id", (session_id,)
    )
