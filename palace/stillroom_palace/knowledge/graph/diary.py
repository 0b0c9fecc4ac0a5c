"""Agents' diaries. An entry is no drawer, so search never returns it."""

import sqlite3

from stillroom_events.errors import StillroomError
from stillroom_events.operations.graph import DiaryEntry
from stillroom_palace.model.entries import digest, storable
from stillroom_palace.store.drawers import iso

# The same words again within this time are a call that was sent twice.
_REPEAT_S = 600


def write(
    db: sqlite3.Connection, agent: str, entry: str, *, topic: str, wing: str | None, now: float
) -> DiaryEntry:
    agent, entry, topic = storable(agent).casefold(), storable(entry), storable(topic)
    if not entry.strip():
        raise StillroomError("there is nothing to write: the text is empty")
    values = {"agent": agent, "topic": topic, "wing": wing, "now": now, "entry": entry}
    same = f"""
        SELECT * FROM diaries WHERE agent = :agent AND topic = :topic AND wing IS :wing
        AND written_at BETWEEN :now - {_REPEAT_S} AND :now AND entry = :entry
    """
    if not db.execute(same, values).fetchone():
        entry_id = digest(*values.values())[:8].hex()
        db.execute("INSERT INTO diaries VALUES (NULL, ?, ?, ?, ?, ?, ?)", (entry_id, *values.values()))
    return _as_entry(db.execute(same, values).fetchone())


def read(
    db: sqlite3.Connection, agent: str | None = None, wing: str | None = None, limit: int = 10
) -> list[DiaryEntry]:
    """Return the latest entries first. One without a wing belongs to every wing."""
    query = """
        SELECT * FROM diaries WHERE (:agent IS NULL OR agent = :agent)
        AND (:wing IS NULL OR wing IS NULL OR wing = :wing) ORDER BY written_at DESC, id DESC LIMIT :limit
    """
    wanted = {"agent": agent and agent.casefold(), "wing": wing, "limit": limit}
    return [_as_entry(row) for row in db.execute(query, wanted)]


def _as_entry(row: sqlite3.Row) -> DiaryEntry:
    return DiaryEntry.model_validate({**dict(row), "written_at": iso(row["written_at"])})
