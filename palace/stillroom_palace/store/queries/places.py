"""Wings' rooms and folders."""

import json
import sqlite3


def wings_with(db: sqlite3.Connection, room: str, wing: str | None) -> list[str]:
    """Return the wings that have a room, looking in one wing or in all."""
    query = (
        f"SELECT DISTINCT wing FROM entries WHERE room = :room AND {'1' if wing is None else 'wing = :wing'}"
    )
    return [found for (found,) in db.execute(query, {"room": room, "wing": wing})]


def shared_rooms(db: sqlite3.Connection, wing: str | None, room: str | None) -> dict[str, list[str]]:
    """Return the wings of each room that several have, the most widely shared first."""
    # Every project has these rooms and those named after a tool, so sharing one means nothing.
    query = """
        SELECT room, json_group_array(DISTINCT wing) FROM entries
        WHERE (:room IS NULL OR room = :room) AND room NOT IN ('conversation', 'notes', 'general', 'tool')
        AND (kind != 'file' OR room NOT IN ('src', 'lib', 'docs', 'tests', 'test', 'scripts', '.github'))
        AND (tool IS NULL OR room != lower(tool) AND lower(tool) NOT IN ('ls', 'glob', 'grep'))
        GROUP BY room HAVING count(DISTINCT wing) > 1 AND (:wing IS NULL OR max(wing = :wing))
        ORDER BY count(DISTINCT wing) DESC, room
    """
    return {
        name: sorted(json.loads(wings)) for name, wings in db.execute(query, {"wing": wing, "room": room})
    }


def folders(db: sqlite3.Connection, wing: str) -> list[str]:
    """Return the folders that a wing is known by, the longest first."""
    query = """
        SELECT substr(identity, 8) FROM projects WHERE wing = ? AND identity LIKE 'folder:%'
        ORDER BY length(identity) DESC
    """
    return [folder for (folder,) in db.execute(query, (wing,))]
