"""Wings' rooms, folders and files."""

import json
import sqlite3

from stillroom_palace.store.queries.record import first

_AT_PATH = "entries e INDEXED BY entries_of_path WHERE e.target = :path AND e.kind IN ('edit', 'read')"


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


def of_drawer(db: sqlite3.Connection, drawer_id: str) -> sqlite3.Row | None:
    query = """
        SELECT e.wing, e.kind, e.target, e.source_file FROM drawers d JOIN entries e ON e.id = d.entry
        WHERE d.drawer_id = ?
    """
    return first(db.execute(query, (drawer_id,)))


def was_read(db: sqlite3.Connection, path: str) -> bool:
    """Tell whether the record holds text from this file, as a session read it or as it was mined."""
    query = f"""
        SELECT 1 FROM {_AT_PATH} AND +e.kind = 'read'
        UNION ALL SELECT 1 FROM entries INDEXED BY entries_of_file WHERE kind = 'file' AND source_file = :path
    """
    return db.execute(f"{query} LIMIT 1", {"path": path}).fetchone() is not None


def edits_of(db: sqlite3.Connection, path: str) -> list[int]:
    """Return the first drawers of the latest calls that tried to edit this file."""
    query = f"""
        SELECT (SELECT id FROM drawers WHERE entry = e.id AND part = 0) FROM {_AT_PATH} AND +e.kind = 'edit'
        ORDER BY e.id DESC LIMIT 5
    """
    return [drawer for (drawer,) in db.execute(query, {"path": path}) if drawer]
