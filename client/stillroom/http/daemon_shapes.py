"""The bodies of palace-daemon's routes. Like that server, these ignore keys that they do not know."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from stillroom_events.operations.base import Name
from stillroom_events.operations.filing import LONGEST_NOTE
from stillroom_events.operations.graph import Link, Node
from stillroom_events.operations.recall import Hit


class HitPlace(BaseModel):
    wing: str
    room: str
    source_file: str | None


class DaemonHit(Hit):
    similarity: float
    metadata: HitPlace


class DaemonHits(BaseModel):
    query: str
    results: list[DaemonHit]
    warnings: list[str]
    total_before_filter: int
    available_in_scope: int


class WingRooms(BaseModel):
    wing: str
    rooms: dict[str, int]


class SharedRoom(BaseModel):
    room: str
    wings: list[str]


class CountedRoom(SharedRoom):
    count: int


class DaemonEntity(Node):
    properties: dict[str, Any]


class DaemonTriple(Link):
    confidence: float


class DaemonGraph(BaseModel):
    wings: dict[str, int]
    rooms: list[WingRooms]
    tunnels: list[SharedRoom]
    kg_entities: list[DaemonEntity]
    kg_triples: list[DaemonTriple]
    kg_stats: dict[str, int]
    warnings: list[str]


class FactCounts(BaseModel):
    entities: int
    triples: int
    current_facts: int
    expired_facts: int
    relationship_types: list[str]


class RoomCounts(BaseModel):
    total_rooms: int
    tunnel_rooms: int
    total_edges: int
    rooms_per_wing: dict[str, int]
    top_tunnels: list[CountedRoom]


class DrawerCounts(BaseModel):
    total_drawers: int
    wings: dict[str, int]
    rooms: dict[str, int]


class DaemonStats(BaseModel):
    kg: FactCounts
    graph: RoomCounts
    status: DrawerCounts


class NewMemory(BaseModel):
    content: str = Field(min_length=1, max_length=LONGEST_NOTE)
    wing: Name | None = None
    room: Name | None = None


class MemoryChange(BaseModel):
    content: str | None = Field(None, min_length=1, max_length=LONGEST_NOTE)
    wing: Name | None = None
    room: Name | None = None


class MemoryDone(BaseModel):
    success: bool
    drawer_id: str
    warnings: list[str]


class MemoryFiled(MemoryDone):
    wing: str
    room: str


class DaemonMine(BaseModel):
    dir: str
    wing: Name = "general"
    mode: Literal["convos", "projects", "files"] = "convos"
    extract: str | None = None
    limit: int | None = None


class DaemonMined(BaseModel):
    returncode: int
    stdout: str
    stderr: str
