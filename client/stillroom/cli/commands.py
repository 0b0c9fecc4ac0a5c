"""The operations as commands. Cached in the home: importing pydantic takes longer than a whole search."""

import json
import os
from typing import Any, NotRequired, TypedDict

import stillroom_events
from stillroom import render
from stillroom_events.home import Home, write_atomically
from stillroom_events.hosts import HOSTS


class Argument(TypedDict):
    name: str
    help: str
    type: str
    default: Any
    choices: NotRequired[list[str] | None]
    required: NotRequired[bool]
    positional: NotRequired[bool]
    words: NotRequired[bool]
    piped: NotRequired[bool]
    path: NotRequired[bool]
    longest: NotRequired[int | None]


class Command(TypedDict):
    topic: str
    help: str
    arguments: list[Argument]
    first_screen: NotRequired[tuple[int, str] | None]
    previews: NotRequired[bool]
    # Where its renderer was found, so that a run imports no other.
    rendered_in: NotRequired[str]


def load(home: Home) -> dict[str, Command]:
    declarations = os.path.join(stillroom_events.__path__[0], "operations")
    folders = [declarations, *render.__path__, os.path.dirname(__file__)]
    changed = max(file.stat().st_mtime_ns for at in folders for file in os.scandir(at) if file.is_file())
    stamp, cache = (
        [stillroom_events.__version__, declarations, changed, *HOSTS],
        home.join("run", "commands.json"),
    )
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
    from stillroom_events.operations.base import Reach, Typed

    commands = {}
    for name, operation in OPERATIONS.items():
        schema = operation.request.model_json_schema()
        arguments = []
        for key, field in schema.get("properties", {}).items():
            value = field.get("anyOf", [field])[0]
            argument = Argument(
                name=key,
                help=field["description"],
                type=value["type"],
                default=field.get("default"),
                choices=[value["const"]] if "const" in value else value.get("enum"),
                required=key in schema.get("required", []),
                positional=field.get("positional", False),
                words=key in operation.marked(Typed.WORDS),
                piped=key in operation.marked(Typed.PIPED),
                path=any(key in operation.marked(mark) for mark in (Reach.PATH, Reach.PROJECT, Typed.FILE)),
                longest=value.get("maxLength"),
            )
            arguments.append(argument)
        commands[name] = Command(
            topic=operation.topic,
            help=schema["description"],
            arguments=arguments,
            first_screen=operation.first_screen,
            previews=operation.previews,
            rendered_in=render.renderer(name).__module__,
        )
    return commands
