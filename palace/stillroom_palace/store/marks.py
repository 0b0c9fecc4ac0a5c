"""Changing what a transcript says of entries that are already filed."""

import json
import sqlite3
from collections.abc import Collection

from stillroom_palace.model.entries import Abandoned, Origin, storable, well_formed
from stillroom_palace.store.tables import uses as tables

_DRAWERS = "SELECT id FROM drawers WHERE entry IN (SELECT value FROM json_each(:entries))"
_UNDO = (
    f"UPDATE loose_ends SET resolver = NULL WHERE resolver IN ({_DRAWERS})",
    f"""
    UPDATE meta SET value = min(CAST(value AS INTEGER), coalesce((SELECT min(id) - 1 FROM ({_DRAWERS})), 9e999))
    WHERE key IN ('statements_read_to', 'choices_read_to', 'activity_read_to')
    """,
)
_SESSION = "SELECT id, agent_id, source_file, source_line, rewound FROM entries WHERE session_id = ?"


def read_again(db: sqlite3.Connection, entries: Collection[int]) -> None:
    """Drop what was derived from these entries, and send the passes back to them. Reading twice adds nothing."""
    if entries:
        tables.drop_derived_from(db, entries)
        for statement in _UNDO:
            db.execute(statement, {"entries": json.dumps(list(entries))})


def branch_of(origin: Origin) -> str | None:
    return storable(origin.branch) if origin.branch else None


def confirm(db: sqlite3.Connection, entry: sqlite3.Row, origin: Origin) -> None:
    """Give an entry the branch and the kind of run that a transcript states. What it does not state stays."""
    branch = branch_of(origin) or entry["branch"]
    headless = entry["headless"] if origin.headless is None else origin.headless
    if (branch, headless) != (entry["branch"], entry["headless"]):
        db.execute(
            "UPDATE entries SET branch = ?, headless = ? WHERE id = ?", (branch, headless, entry["id"])
        )
    if headless != entry["headless"]:
        read_again(db, [entry["id"]])


def is_rewound_agent(db: sqlite3.Connection, session_id: str | None, agent_id: str | None) -> bool:
    query = "SELECT 1 FROM rewound_agents WHERE session_id = ? AND agent_id = ?"
    return agent_id is not None and db.execute(query, (session_id, agent_id)).fetchone() is not None


def rewind(db: sqlite3.Connection, origin: Origin, abandoned: Abandoned) -> None:
    """Mark as rewound exactly these parts of a session. What the user has returned to loses the mark."""
    session_id, path = well_formed(origin.session_id or ""), well_formed(origin.source_file or "")
    agents = set(map(well_formed, abandoned.agents))
    db.execute("DELETE FROM rewound_agents WHERE session_id = ?", (session_id,))
    db.executemany("INSERT INTO rewound_agents VALUES (?, ?)", [(session_id, agent) for agent in agents])

    def is_abandoned(entry: sqlite3.Row) -> bool:
        is_in_transcript = entry["agent_id"] is None or entry["source_file"] == path
        return entry["agent_id"] in agents or (is_in_transcript and entry["source_line"] in abandoned.lines)

    entries = db.execute(_SESSION, (session_id,)).fetchall()
    changed = [entry["id"] for entry in entries if entry["rewound"] != is_abandoned(entry)]
    db.executemany("UPDATE entries SET rewound = NOT rewound WHERE id = ?", zip(changed))
    read_again(db, changed)
