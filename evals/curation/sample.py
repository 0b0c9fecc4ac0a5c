"""The drawers that were labelled: a fixed draw from the dialogue of the main conversations."""

import hashlib
import sqlite3

HALF = 200
# Drawer ids are hashes, so their order is a shuffle that never changes.
_DIALOGUE = """
    SELECT d.id, d.drawer_id, d.text, e.role FROM drawers d JOIN entries e ON e.id = d.entry
    WHERE e.kind = 'message' AND e.agent_id IS NULL ORDER BY d.drawer_id LIMIT ?
"""


def halves(db: sqlite3.Connection) -> dict[str, list[sqlite3.Row]]:
    drawn = db.execute(_DIALOGUE, (2 * HALF,)).fetchall()
    return {"tuning": drawn[::2], "held_out": drawn[1::2]}


def fingerprint(drawn: dict[str, list[sqlite3.Row]]) -> str:
    return hashlib.sha256(
        " ".join(row["drawer_id"] for rows in drawn.values() for row in rows).encode()
    ).hexdigest()
