"""How much of the palace a caller sees: an agent its own project, unless it asks, and never an excluded one."""

from typing import Any

from stillroom_events import operations
from stillroom_events.errors import StillroomError
from stillroom_events.exclusion import Exclusion
from stillroom_events.home.project import NO_PROJECT
from stillroom_events.operations import curation, graph, recall, upkeep
from stillroom_events.operations.base import Operation, Request
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.store import wings
from stillroom_palace.store.queries import exposure
from stillroom_workers.writer import typed_ids
from stillroom_workers.writer.handlers import perform
from stillroom_workers.writer.handlers.call import Call

# Outside a known project, these cover every wing.
_WIDENING = (recall.Search, graph.Scoped, curation.Check, upkeep.Closet, upkeep.Timeline, upkeep.Garden)
# No project is given this name, so nothing is found in it.
_NO_WING = "@none"
_EVERY_WING = "this folder is in no known project, so every wing was read"
_NO_MEMORY = "this project has no memory yet; other projects are read only if you give `wing` or `all`"
_CLOSED = "that belongs to a project which the setting `exclude` covers"


def for_person(call: Call, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    arguments, warnings = typed_ids.resolved(call, operations.named(name), arguments)
    result = perform(call, name, arguments)
    result.warnings += warnings
    is_unscoped = not any(arguments.get(key) for key in ("wing", "all", "session"))
    widens = issubclass(operations.named(name).request, _WIDENING) and is_unscoped
    if widens and call.cwd != NO_PROJECT and call.palace.catalog.wing_sizes() and call.wing() is None:
        result.warnings.append(_EVERY_WING)
    return result.model_dump()


def for_agent(call: Call, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    operation = operations.named(name)
    arguments, warnings = typed_ids.resolved(call, operation, arguments)
    request, hidden = operation.parse(arguments), _excluded_wings(call)
    if hidden and hidden & _named_wings(call, request):
        raise StillroomError(_CLOSED)
    own = None
    if call.cwd != NO_PROJECT and _needs_a_wing(operation, request):
        own = call.wing() or _NO_WING
        arguments = {**arguments, "wing": own}
    result: dict[str, Any] = _without(perform(call, name, arguments).model_dump(), hidden)
    result["warnings"] += warnings
    if result.get("wing") in hidden:
        raise StillroomError(_CLOSED)
    if operation is graph.TRAVERSE and (own or hidden):
        _end_at_tunnels(result, own, hidden)
    if own == _NO_WING:
        result["warnings"] = [_NO_MEMORY, *(text for text in result["warnings"] if _NO_WING not in text)]
    return result


def _needs_a_wing(operation: Operation[Any, Any], request: Request) -> bool:
    """Those that take a project's folder keep to it anyway, and writes give the project a wing."""
    fields = operation.request.model_fields
    if "wing" not in fields or "project" in fields or operation is graph.FACT_GET:
        return False
    if getattr(request, "wing", None) or getattr(request, "all", False):
        return False
    return operation.access == "read" or isinstance(request, _WIDENING)


def _excluded_wings(call: Call) -> set[str]:
    if not (exclusion := Exclusion(call.settings.exclude)):
        return set()
    with call.palace.database.reading() as db:
        folders = wings.folders_by_wing(db)
    # A clone that is not excluded keeps the memory that it shares with one that is.
    return {wing for wing, own in folders.items() if any(map(exclusion.covers, own))} - {call.wing() or ""}


def _named_wings(call: Call, request: Request) -> set[str]:
    session, drawer_id, wing = (getattr(request, key, None) for key in ("session", "drawer_id", "wing"))
    with call.palace.database.reading() as db:
        return exposure.wings_of(db, session, drawer_id) | {wing or ""}


def _without(value: Any, hidden: set[str]) -> Any:
    """Take what lies in these wings out of a result."""
    if not hidden:
        return value
    if isinstance(value, list):
        return [_without(item, hidden) for item in value if not _lies_in(item, hidden)]
    if not isinstance(value, dict):
        return value
    return {
        key: {wing: held for wing, held in inner.items() if wing not in hidden}
        if key in ("wings", "folders") and isinstance(inner, dict)
        else _without(inner, hidden)
        for key, inner in value.items()
    }


def _lies_in(item: object, hidden: set[str]) -> bool:
    return isinstance(item, dict) and not hidden.isdisjoint([item.get("wing"), *item.get("wings", ())])


def _end_at_tunnels(walk: dict[str, Any], own: str | None, hidden: set[str]) -> None:
    """A walk from a room leaves its wing by itself."""
    if own:
        walk["facts"] = [fact for fact in walk["facts"] if fact["wing"] in (own, everywhere.WING, None)]
    named = {fact[end] for fact in walk["facts"] for end in ("subject", "object")}

    def is_seen(name: str) -> bool:
        kind, _, place = name.partition(":")
        wing = place.partition("/")[0]
        return name in named or (kind in ("room", "project") and wing == (own or wing) and wing not in hidden)

    kept: dict[str, dict[str, Any]] = {}
    for node in walk["nodes"]:
        is_own_file = node["via"] == "about" and node["parent"] in kept
        if is_seen(node["name"]) or is_own_file or (not node["hops"] and node["type"] != "room"):
            kept[node["name"]] = {**node, "parent": node["parent"] if node["parent"] in kept else None}
    walk["nodes"] = list(kept.values())
