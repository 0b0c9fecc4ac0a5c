"""Walking outwards from an entity or a room, along current facts and through tunnels."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from stillroom_events.operations.graph import Fact, Reached, Traversal, Tunnel
from stillroom_palace.knowledge.graph import entities, queries, tunnels
from stillroom_palace.knowledge.graph.vocabulary import VALUE, takes_value
from stillroom_palace.store.queries import places

# Everything in a project is two hops from everything else through these, so a walk only ends at them.
HUBS = ("project", "command", VALUE)


@dataclass(frozen=True)
class _Walk:
    db: sqlite3.Connection
    wing: str | None
    at: float
    limit: int
    tunnels: list[Tunnel]

    def neighbours(self, node: Reached) -> Iterator[tuple[str, str, str, Fact | None]]:
        """Yield each neighbour's name and type, what leads to it, and the fact if that is one."""
        ids = entities.same_as(self.db, entities.normalise(node.name))
        for fact in queries.about(self.db, ids, self.wing, self.at, self.limit + 1):
            outwards = entities.normalise(fact.subject) in ids
            name = fact.object if outwards else fact.subject
            is_value = outwards and takes_value(entities.normalise(fact.subject), fact.predicate)
            kind = VALUE if is_value else entities.type_of(name)
            yield name, kind, fact.predicate, fact
        if node.type == "room":
            for name, via in self._beside(node.name):
                yield name, entities.type_of(name), via, None

    def _beside(self, name: str) -> Iterator[tuple[str, str]]:
        for tunnel in self.tunnels:
            rooms = [tunnel.room, tunnel.to_room] if tunnel.to_room else [tunnel.room] * len(tunnel.wings)
            ends = [f"room:{wing}/{room}" for wing, room in zip(tunnel.wings, rooms, strict=True)]
            if name in ends:
                yield from ((end, "tunnel") for end in ends)
        # A file's drawers are in the room of its name.
        wing, _, room = name.removeprefix("room:").partition("/")
        yield f"project:{wing}", "room_of"
        yield from ((file, "about") for file in entities.find(self.db, f"file:{room}", wing))


def traverse(
    db: sqlite3.Connection, start: str, *, wing: str | None, max_hops: int, limit: int, at: float
) -> Traversal:
    in_wing, _, room = start.removeprefix("room:").rpartition("/")
    rooms = [f"room:{each}/{room}" for each in places.wings_with(db, room, in_wing or wing)]
    names = [entities.canonical(db, entity_id) for entity_id in queries.resolve(db, start, wing)]
    names += rooms
    # A tunnel leads out of the wing, so the walk must not be held to it.
    walk = _Walk(db, None if rooms else wing, at, limit, tunnels.find(db) if rooms else [])
    seen = {name: Reached(name=name, type=entities.type_of(name), hops=0) for name in names[:limit]}
    followed: dict[str, Fact] = {}
    queue = list(seen.values())
    for node in queue:
        if node.hops == max_hops or (node.hops and node.type in HUBS):
            continue
        for name, kind, via, fact in walk.neighbours(node):
            key = f"{node.name} {via}" if kind == VALUE else entities.canonical(db, entities.normalise(name))
            if key not in seen:
                if len(seen) == limit:
                    return Traversal(nodes=queue, facts=list(followed.values()), truncated=True)
                seen[key] = Reached(name=name, type=kind, hops=node.hops + 1, via=via, parent=node.name)
                queue.append(seen[key])
                if fact:
                    followed[fact.fact_id] = fact
    return Traversal(nodes=queue, facts=list(followed.values()), truncated=len(names) > limit)
