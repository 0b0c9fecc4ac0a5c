"""Tunnels: rooms of one name in several wings, and the links that users add between any two rooms."""

import sqlite3

from stillroom_events.errors import NotFound, StillroomError
from stillroom_events.operations.graph import Tunnel, TunnelAdd
from stillroom_palace.model.entries import storable
from stillroom_palace.store.queries import places

_ADDED = """
    SELECT wing, room, to_wing, to_room, label FROM tunnels
    WHERE ((:wing IS NULL OR wing = :wing) AND (:room IS NULL OR room = :room))
    OR ((:wing IS NULL OR to_wing = :wing) AND (:room IS NULL OR to_room = :room))
"""


def find(db: sqlite3.Connection, wing: str | None = None, room: str | None = None) -> list[Tunnel]:
    added = [
        Tunnel(room=here, wings=[in_wing, to_wing], to_room=there, label=label)
        for in_wing, here, to_wing, there, label in db.execute(_ADDED, {"wing": wing, "room": room})
    ]
    shared = places.shared_rooms(db, wing, room)
    return added + [Tunnel(room=name, wings=wings) for name, wings in shared.items()]


def add(db: sqlite3.Connection, request: TunnelAdd, wing: str) -> Tunnel:
    here, there = (wing, request.room), (request.to_wing, request.to_room or request.room)
    if here == there:
        raise StillroomError("a tunnel needs two different rooms")
    for end in (here, there):
        if not places.wings_with(db, end[1], end[0]):
            raise NotFound(f"there is no room {end[1]!r} in the wing {end[0]!r}")
    label = request.label and storable(request.label)
    # A tunnel has no direction.
    db.execute("DELETE FROM tunnels WHERE (wing, room, to_wing, to_room) = (?, ?, ?, ?)", (*there, *here))
    db.execute("INSERT OR REPLACE INTO tunnels VALUES (?, ?, ?, ?, ?)", (*here, *there, label))
    return Tunnel(room=here[1], wings=[here[0], there[0]], to_room=there[1], label=label)
