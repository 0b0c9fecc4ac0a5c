"""Tunnels: rooms of one name in several wings, and the links that users add between any two rooms."""

import json
import sqlite3

from stillroom_events.errors import NotFound, StillroomError
from stillroom_events.operations.graph import Tunnel, TunnelAdd
from stillroom_palace.model.entries import storable

# Every project has these rooms and those named after a tool, so sharing one means nothing.
_RECURRING = """
    SELECT room, json_group_array(DISTINCT wing) AS wings FROM entries
    WHERE (:room IS NULL OR room = :room) AND room NOT IN ('conversation', 'notes', 'general', 'tool')
    AND (kind != 'file' OR room NOT IN ('src', 'lib', 'docs', 'tests', 'test', 'scripts', '.github'))
    AND (tool IS NULL OR room != lower(tool) AND lower(tool) NOT IN ('ls', 'glob', 'grep'))
    GROUP BY room HAVING count(DISTINCT wing) > 1 AND (:wing IS NULL OR max(wing = :wing))
    ORDER BY count(DISTINCT wing) DESC, room
"""
_ADDED = """
    SELECT * FROM tunnels WHERE ((:wing IS NULL OR wing = :wing) AND (:room IS NULL OR room = :room))
    OR ((:wing IS NULL OR to_wing = :wing) AND (:room IS NULL OR to_room = :room))
"""


def find(db: sqlite3.Connection, wing: str | None = None, room: str | None = None) -> list[Tunnel]:
    wanted = {"wing": wing, "room": room}
    return added(db, wing, room) + [
        Tunnel(room=row["room"], wings=sorted(json.loads(row["wings"])))
        for row in db.execute(_RECURRING, wanted)
    ]


def added(db: sqlite3.Connection, wing: str | None, room: str | None) -> list[Tunnel]:
    return [
        Tunnel(
            room=row["room"], wings=[row["wing"], row["to_wing"]], to_room=row["to_room"], label=row["label"]
        )
        for row in db.execute(_ADDED, {"wing": wing, "room": room})
    ]


def add(db: sqlite3.Connection, request: TunnelAdd, wing: str) -> Tunnel:
    here, there = (wing, request.room), (request.to_wing, request.to_room or request.room)
    if here == there:
        raise StillroomError("a tunnel needs two different rooms")
    for end in (here, there):
        if not db.execute("SELECT 1 FROM entries WHERE wing = ? AND room = ?", end).fetchone():
            raise NotFound(f"there is no room {end[1]!r} in the wing {end[0]!r}")
    label = request.label and storable(request.label)
    # A tunnel has no direction.
    db.execute("DELETE FROM tunnels WHERE (wing, room, to_wing, to_room) = (?, ?, ?, ?)", (*there, *here))
    db.execute("INSERT OR REPLACE INTO tunnels VALUES (?, ?, ?, ?, ?)", (*here, *there, label))
    return Tunnel(room=here[1], wings=[here[0], there[0]], to_room=there[1], label=label)
