"""The operations as commands. Cached in the home: importing pydantic takes longer than a whole search."""

import json
import os
from typing import Any, TypedDict

import stillroom_events
from stillroom_events.home import Home, write_atomically


class Argument(TypedDict):
    name: str
    help: str
    type: str
    choices: list[str] | None
    default: Any
    required: bool
    positional: bool
    longest: int | None


class Command(TypedDict):
    area: str
    help: str
    arguments: list[Argument]


def load(home: Home) -> dict[str, Command]:
    declarations = os.path.join(stillroom_events.__path__[0], "operations")
    with os.scandir(declarations) as files:
        changed = max(file.stat().st_mtime_ns for file in files if file.is_file())
    stamp, cache = [stillroom_events.__version__, declarations, changed], home.join("run", "commands.json")
    try:
        with open(cache, "rb") as file:
            cached_stamp, commands = json.load(file)
        if cached_stamp == stamp:
            return dict(commands)
    except (OSError, ValueError):
        pass  # Missing or damaged: derive them again.
    commands = derive()
    try:
        write_atomically(cache, json.dumps([stamp, commands]).encode())
    except OSError:
        pass  # There is no home yet, and `--help` should not make one.
    return commands


def derive() -> dict[str, Command]:
    from stillroom_events.operations import OPERATIONS

    commands = {}
    for name, operation in OPERATIONS.items():
        schema = operation.request.model_json_schema()
        arguments = [
            _argument(key, field, required=key in schema.get("required", []))
            for key, field in schema.get("properties", {}).items()
        ]
        area = operation.request.__module__.rpartition(".")[2]
        commands[name] = Command(area=area, help=schema["description"], arguments=arguments)
    return commands


def _argument(name: str, field: dict[str, Any], *, required: bool) -> Argument:
    value = field.get("anyOf", [field])[0]
    return Argument(
        name=name,
        help=field["description"],
        type=value["type"],
        choices=[value["const"]] if "const" in value else value.get("enum"),
        default=field.get("default"),
        required=required,
        positional=field.get("positional", False),
        longest=value.get("maxLength"),
    )
