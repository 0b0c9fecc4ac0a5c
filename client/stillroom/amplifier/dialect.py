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
# Their arguments that apply to only some of an operation's actions, or to none of ours.
_OPTIONAL = {
    "kg": ("entity", "subject", "predicate", "object"),
    "diary": ("entry", "topic", "limit"),
}
_MOST_EVENTS = 200


def translate(call: dict[str, Any], session_id: str) -> tuple[str, dict[str, Any]]:
    """Return the operation that a call means, and its arguments. Our own names pass through."""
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
    elif name == "events":
        arguments.setdefault("session", session_id)
        if isinstance(arguments.get("limit"), int):
            arguments["limit"] = min(arguments["limit"], _MOST_EVENTS)
    if name in OPERATIONS:
        for key in set(_OPTIONAL.get(family, ())) - set(OPERATIONS[name].request.model_fields):
            arguments.pop(key, None)
    return name, arguments


def _one_of(argument: str, value: object, choices: tuple[str, ...]) -> object:
    if value not in choices:
        raise StillroomError(f"bad argument `{argument}`: give one of {', '.join(choices)}")
    return value
