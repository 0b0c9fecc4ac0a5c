"""Turning a command line into an operation's name and arguments."""

import argparse
from typing import Any, NoReturn

from stillroom.cli.commands import Argument, Command
from stillroom_events import __version__


def _flag(name: str, kind: str, help: str, default: Any = None) -> Argument:
    return Argument(name=name, help=help, type=kind, default=default)


_PORT = _flag("port", "integer", "The port; by default 8085. 0 takes a free one.")
# What takes over the process, and so is no operation.
FOREGROUND_COMMANDS = {
    "worker": Command(topic="Running", help="Run the worker in the foreground.", arguments=[]),
    "embedder": Command(
        topic="Serving", help="Embed for the palace whose queue is at `redis_url`.", arguments=[]
    ),
    "mcp": Command(
        topic="Serving",
        help="Serve MCP on standard input and output.",
        arguments=[_flag("read_only", "boolean", "Offer only the tools that read.")],
    ),
    "serve": Command(
        topic="Serving",
        help="Serve the HTTP API, MCP and the viewer.",
        arguments=[
            _PORT,
            _flag("host", "string", "The address to listen on; by default 127.0.0.1."),
            _flag("tls_cert", "string", "A certificate chain in PEM form, to serve HTTPS."),
            _flag("tls_key", "string", "The certificate's private key, if it is in another file."),
        ],
    ),
    "ui": Command(
        topic="Serving",
        help="Open the viewer in a browser.",
        arguments=[_PORT, _flag("open", "boolean", "Start a browser, or only print the link.", True)],
        first_screen=(10, "Open the viewer in a browser"),
    ),
}
_TYPES = {"integer": int, "number": float}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def parse(words: list[str], operations: dict[str, Command]) -> tuple[str, dict[str, Any]]:
    commands = {**operations, **FOREGROUND_COMMANDS}
    if words[:1] == ["--json"] and len(words) > 1:
        words = [words[1], "--json", *words[2:]]
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    if not words or words[0] not in commands:
        _explain(words, commands)
    name, command = words[0], commands[words[0]]
    parser = _Parser(prog=f"stillroom {name}", description=command["help"], allow_abbrev=False)
    for argument in command["arguments"]:
        _add(parser, argument)
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")
    if name == "events":
        parser.add_argument("-f", "--follow", action="store_true", help="Keep printing events as they come.")

    parsed, unknown = parser.parse_known_args(words[1:])
    arguments = {key: value for key, value in vars(parsed).items() if value not in (None, [])}
    for argument in command["arguments"]:
        if argument.get("words"):
            typed = vars(parsed)[key := argument["name"]]
            # A query such as `--no-verify` is text, unless there is other text and it may be a mistyped flag.
            if not typed and len(unknown) == 1:
                typed, unknown = unknown, []
            if not typed:
                parser.error(f"the following arguments are required: {key.upper()}")
            arguments[key] = " ".join(typed)
    if unknown := [word for word in unknown if word != "--"]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    return name, arguments


def _add(parser: argparse.ArgumentParser, argument: Argument) -> None:
    name, kind = argument["name"], argument["type"]
    options: dict[str, Any] = {"help": argument["help"].replace("%", "%%")}
    if argument.get("piped"):
        options["help"] += " `-` reads it from standard input."
    if kind == "boolean":
        options.update(
            action=argparse.BooleanOptionalAction if argument["default"] else "store_true", default=None
        )
    elif argument.get("choices"):
        options.update(choices=argument["choices"], type=str.lower)
    else:
        options.update(type=_TYPES.get(kind, str), metavar=name.upper())
    if not argument.get("positional"):
        if kind == "array":
            options.update(action="append", help=f"{options['help']} It can be repeated.")
        parser.add_argument(
            f"--{name.replace('_', '-')}", required=argument.get("required", False), **options
        )
    elif argument.get("words"):
        parser.add_argument(name, nargs="*", **options)
    elif kind == "array":
        parser.add_argument(name, nargs="+" if argument["required"] else "*", **options)
    else:
        parser.add_argument(name, nargs=None if argument["required"] else "?", **options)


def _explain(words: list[str], commands: dict[str, Command]) -> NoReturn:
    # Imported here, so that a command that runs does not wait for them.
    from difflib import get_close_matches

    from stillroom.cli.overview import overview

    parser = _Parser(prog="stillroom", add_help=False)
    if words and not words[0].startswith("-"):
        guess = "".join(f" (did you mean `{name}`?)" for name in get_close_matches(words[0], commands, n=1))
        parser.error(f"there is no command {words[0]!r}{guess}; `stillroom --help` lists them")
    parser.add_argument("--version", action="version", version=f"stillroom {__version__}")
    if not {"-h", "--help"} & set(words):
        parser.parse_args(words)
    print(overview(commands))
    parser.exit()
