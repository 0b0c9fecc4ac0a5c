"""The names that the docs promise, one group a line. `python -m tests.surface.surface` pins them for a release."""

import json
import re
import tempfile
import tomllib
from pathlib import Path

import stillroom
from stillroom.cli.commands import derive
from stillroom.http.app import build_app
from stillroom.local.keys import Keyring
from stillroom.mcp.tools import TOOLS
from stillroom_events.home import Home
from stillroom_events.operations import OPERATIONS
from stillroom_events.settings import Settings
from stillroom_palace import plugin

PINNED = Path(__file__).with_name("released.txt")
ROOT = Path(stillroom.__file__).parents[2]
PACKAGES = ("client", "events", "hooks", "palace", "workers")


def surface():
    groups = {}
    for name, command in derive().items():
        groups[f"command {name}"] = [_flag(argument) for argument in command["arguments"]]
        schema = OPERATIONS[name].result.model_json_schema()
        groups[f"result {name}"] = list(_fields(schema, schema.get("$defs", {})))
    for tool in TOOLS:
        schema = tool.listing()["inputSchema"]["properties"]
        groups[f"mcp {tool.name}"] = [*schema, *schema.get("operation", {}).get("enum", ())]
    with tempfile.TemporaryDirectory() as folder:
        home, settings = Home(folder), Settings(api_key="k" * 40)
        paths = build_app(home, settings, Keyring(home, settings.api_key), "localhost").openapi()["paths"]
    groups["routes"] = [f"{method}:{path}" for path, methods in paths.items() for method in methods]
    groups["settings"] = list(Settings.model_fields)
    groups["events"] = _events()
    groups["plugin"], groups["package"] = plugin.__all__, stillroom.__all__
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    groups["scripts"] = [f"{name}={target}" for name, target in scripts.items()]
    return {group: set(names) for group, names in groups.items()}


def pinned():
    lines = (line.partition(": ") for line in PINNED.read_text().splitlines())
    return {group.removesuffix(":"): set(names.split()) for group, _, names in lines}


def _flag(argument):
    default = "" if argument["default"] in (None, False, []) else f"={json.dumps(argument['default'])}"
    return f"{'' if argument['positional'] else '--'}{argument['name']}{default}".replace(" ", "")


def _fields(schema, definitions, prefix="", within=()):
    for option in schema.get("anyOf", [schema]):
        if (name := option.get("$ref", "").rpartition("/")[2]) and name not in within:
            yield from _fields(definitions[name], definitions, prefix, (*within, name))
        if isinstance(option.get("items"), dict):
            yield from _fields(option["items"], definitions, prefix, within)
        for key, inner in option.get("properties", {}).items():
            yield prefix + key
            yield from _fields(inner, definitions, f"{prefix}{key}.", within)


def _events():
    """Return the names in the docs' table of events that the source spells out."""
    docs = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    table = docs.partition("| Hook | Event | Data |")[2].partition("\n\n")[0]
    named = re.findall(r"`(\w+)`", "".join(row.split("|")[2] for row in table.splitlines()[2:]))
    source = "".join(path.read_text() for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    return [name for name in named if f'"{name}"' in source]


if __name__ == "__main__":
    lines = (" ".join([f"{group}:", *sorted(names)]) for group, names in sorted(surface().items()))
    PINNED.write_text("\n".join(lines) + "\n")
