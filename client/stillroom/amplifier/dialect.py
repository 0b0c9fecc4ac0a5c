"""The calls of the MemPalace bundle's `palace` tool, translated into operations."""

from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_events.operations import OPERATIONS

# Operations that stand for several of ours: the argument that chooses, and the choices, default first.
CHOOSERS = {
    "kg": ("kg_action", ("query", "add", "invalidate", "timeline", "stats")),
    "diary": ("diary_action", ("read", "write")),
}
# By the first word of an operation's name: their argument, and ours.
RENAMED = {
    "remember": {"content": "text"},
    "traverse": {"start_room": "start"},
    "diary": {"agent_name": "agent", "room": "topic"},
    "mine": {"path": "paths"},
    "events": {"session_id": "session", "hook_filter": "hook", "event_filter": "event"},
}
MINE_MODES = ("files", "convos")
_DEFAULTS: dict[str, dict[str, Any]] = {
    "search": {"limit": 5},
    "diary": {"agent": "amplifier"},
    "mine": {"paths": "."},
}
# Each of their operations, with its arguments. Their tool ignored those that a call had no use for.
_THEIRS = {
    "search": ("query", "wing", "room", "limit"),
    "remember": ("content", "wing", "room"),
    "status": (),
    "kg": ("kg_action", "entity", "subject", "predicate", "object"),
    "traverse": ("start_room", "max_hops"),
    "diary": ("diary_action", "agent_name", "entry", "room", "limit"),
    "mine": ("path", "mode"),
    "events": ("session_id", "hook_filter", "event_filter", "tail", "limit"),
    "garden": ("wing", "room", "lookback_days", "max_drawers", "cluster_threshold"),
}
_THEIR_ARGUMENTS = {key for keys in _THEIRS.values() for key in keys}
_MOST_EVENTS = 200


def translate(
    call: dict[str, Any], session_id: str, *, logged: bool
) -> tuple[str, dict[str, Any], list[str]]:
    """Return the operation that a call means, its arguments, and those ignored. Our own names pass through."""
    # Some models fill every argument that they do not use with null or an empty string.
    given = {key: value for key, value in call.items() if value not in (None, "")}
    name = given.pop("operation", None)
    if not isinstance(name, str):
        raise StillroomError("bad argument `operation`: give the name of one")
    name = name.replace("_", "-")
    family = name.partition("-")[0]
    renamed = RENAMED.get(family, {})
    arguments = _DEFAULTS.get(family, {}) | {renamed.get(key, key): value for key, value in given.items()}
    if name in CHOOSERS:
        chooser, actions = CHOOSERS[name]
        name = f"{name}-{_one_of(chooser, arguments.pop(chooser, actions[0]), actions)}"
    if name == "mine" and arguments.get("discover"):
        arguments["paths"] = given.get("paths", given.get("path", []))
    elif name == "mine" and "format" not in arguments:
        _one_of("mode", arguments.setdefault("mode", MINE_MODES[0]), MINE_MODES)
    elif name == "garden":
        arguments["session"] = session_id if logged else None
    elif name == "events":
        arguments.setdefault("session", session_id)
        if isinstance(arguments.get("limit"), int):
            arguments["limit"] = min(arguments["limit"], _MOST_EVENTS)
    ignored = []
    if family in _THEIRS and name in OPERATIONS:
        unused = arguments.keys() - OPERATIONS[name].request.model_fields.keys()
        ignored = [key for key in given if key in _THEIR_ARGUMENTS and renamed.get(key, key) in unused]
        for key in ignored:
            del arguments[renamed.get(key, key)]
    return name, arguments, ignored


def _one_of(argument: str, value: object, choices: tuple[str, ...]) -> object:
    if value not in choices:
        raise StillroomError(f"bad argument `{argument}`: give one of {', '.join(choices)}")
    return value
