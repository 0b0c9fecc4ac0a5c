"""palace-daemon's routes that read, in its shapes, so that its clients work unchanged."""

from collections import Counter
from math import comb
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request

from stillroom.http import daemon_shapes as shapes
from stillroom.http.gateway import Gateway
from stillroom.http.replies import Json
from stillroom_events.errors import StillroomError
from stillroom_events.operations.recall import LONGEST_QUERY

Floors = dict[str, dict[str, int]]
_MOST_TUNNELS, _TOP_TUNNELS = 10_000, 10


def routes(gateway: Gateway) -> APIRouter:
    router = APIRouter(tags=["palace-daemon"])

    @router.get("/search", response_model=shapes.DaemonHits)
    async def search(
        request: Request,
        q: Annotated[str, Query(min_length=1, max_length=LONGEST_QUERY)],
        limit: Annotated[int, Query(ge=1, le=10_000)] = 5,
        kind: Literal["content", "checkpoint", "all"] = "content",
        wing: str = "",
        room: str = "",
    ) -> Json:
        """Search every wing, or one. No checkpoint is ever filed, so that kind finds nothing."""
        found: dict[str, Any] = {
            "results": [],
            "warnings": [],
            "total_before_filter": 0,
            "available_in_scope": 0,
        }
        if kind != "checkpoint":
            found = await gateway.call(
                request, "search", query=q, limit=limit, wing=wing or None, room=room or None
            )
        for hit in found["results"]:
            hit.update(
                similarity=hit["score"], metadata={key: hit[key] for key in shapes.HitPlace.model_fields}
            )
        return Json({"query": q, **found})

    @router.get("/graph", response_model=shapes.DaemonGraph)
    async def graph(request: Request) -> Json:
        """List the wings, rooms, tunnels and the knowledge graph."""
        floors, whole = await _floors(gateway, request), await gateway.call(request, "kg-export")
        cut = [f"only the first {len(whole['links']):,} facts are listed"] if whole["truncated"] else []
        return Json(
            {
                "wings": _wing_sizes(floors),
                "rooms": [{"wing": wing, "rooms": rooms} for wing, rooms in floors.items()],
                "tunnels": await _tunnels(gateway, request),
                "kg_entities": [{**node, "properties": {}} for node in whole["nodes"]],
                # Facts are not graded here, and 1 is what MemPalace gives such a fact.
                "kg_triples": [{**link, "confidence": 1.0} for link in whole["links"]],
                "kg_stats": {"entities": len(whole["nodes"]), "triples": len(whole["links"])},
                "warnings": whole["warnings"] + cut,
            }
        )

    @router.get("/stats", response_model=shapes.DaemonStats)
    async def stats(request: Request) -> Json:
        """Count facts, rooms and drawers."""
        facts = await gateway.call(request, "kg-stats")
        return Json(_stats(facts, await _floors(gateway, request), await _tunnels(gateway, request)))

    return router


async def run_tool(gateway: Gateway, request: Request, name: str, arguments: dict[str, Any]) -> object:
    """Answer one of MemPalace's tools that list the palace's structure."""
    if name == "mempalace_list_wings":
        return {"wings": _wing_sizes(await _floors(gateway, request))}
    if name == "mempalace_list_rooms":
        wing = arguments.get("wing")
        return {"wing": wing or "all", "rooms": _room_sizes(await _floors(gateway, request, wing))}
    if name in ("mempalace_list_tunnels", "mempalace_find_tunnels"):
        return await _tunnels(gateway, request, arguments.get("wing"))
    raise StillroomError("of MemPalace's tools, only those that list wings, rooms and tunnels are offered")


async def _floors(gateway: Gateway, request: Request, wing: object = None) -> Floors:
    return dict((await gateway.call(request, "rooms", wing=wing))["wings"])


async def _tunnels(gateway: Gateway, request: Request, wing: object = None) -> list[dict[str, Any]]:
    found = await gateway.call(request, "tunnels", wing=wing, limit=_MOST_TUNNELS)
    return [{"room": tunnel["room"], "wings": tunnel["wings"]} for tunnel in found["tunnels"]]


def _wing_sizes(floors: Floors) -> dict[str, int]:
    return {wing: sum(rooms.values()) for wing, rooms in floors.items()}


def _room_sizes(floors: Floors) -> dict[str, int]:
    sizes: Counter[str] = Counter()
    for rooms in floors.values():
        sizes.update(rooms)
    return sizes


def _stats(facts: dict[str, Any], floors: Floors, tunnels: list[dict[str, Any]]) -> dict[str, Any]:
    wings, rooms = _wing_sizes(floors), _room_sizes(floors)
    widest = sorted(tunnels, key=lambda tunnel: -len(tunnel["wings"]))[:_TOP_TUNNELS]
    return {
        "kg": {
            "entities": facts["entities"],
            "triples": facts["facts"],
            "current_facts": facts["current_facts"],
            "expired_facts": facts["facts"] - facts["current_facts"],
            "relationship_types": sorted(facts["predicates"]),
        },
        "graph": {
            "total_rooms": len(rooms),
            "tunnel_rooms": len({tunnel["room"] for tunnel in tunnels}),
            "total_edges": sum(comb(len(tunnel["wings"]), 2) for tunnel in tunnels),
            "rooms_per_wing": {wing: len(own) for wing, own in floors.items()},
            "top_tunnels": [{**tunnel, "count": rooms.get(tunnel["room"], 0)} for tunnel in widest],
        },
        "status": {"total_drawers": sum(wings.values()), "wings": wings, "rooms": rooms},
    }
