"""Turning a command line into an operation's name and arguments."""

import argparse
from typing import Any, NoReturn

from stillroom.cli.commands import Argument, Command
from stillroom_events import __version__


def _flag(name: str, kind: str, help: str, default: Any = None, *, path: bool = False) -> Argument:
    return Argument(name=name, help=help, type=kind, default=default, path=path)


_PORT = _flag("port", "integer", "The port; by default 8085. 0 takes a free one.")
_SHELL = Argument(
    name="shell",
    help="The shell to complete in.",
    type="string",
    default=None,
    choices=["bash", "zsh", "fish"],
    required=True,
    positional=True,
)
# What takes over the process or serves only the shell, and so is no operation.
OTHER_COMMANDS = {
    "completion": Command(
        topic="Set-up",
        help="Print the script for Tab completion in bash, zsh or fish."
        " Save it, and load it in your shell's start-up file:"
        ' `source FILE`, or in zsh `eval "$(<FILE)"` after `compinit`.',
        arguments=[_SHELL],
    ),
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
            _flag("tls_cert", "string", "A certificate chain in PEM form, to serve HTTPS.", path=True),
            _flag("tls_key", "string", "The certificate's private key, if it is in another file.", path=True),
        ],
    ),
    "ui": Command(
        topic="Serving",
        help="Open the viewer in a browser.",
        arguments=[_PORT, _flag("open", "boolean", "Start a browser, or only print the link.", True)],
        first_screen=(7, "Open the viewer in a browser"),
    ),
}
_TYPES = {"integer": int, "number": float}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def parse(words: list[str], operations: dict[str, Command]) -> tuple[str, dict[str, Any]]:
    commands = {**operations, **OTHER_COMMANDS}
    if words[:1] == ["--json"] and len(words) > 1:
        words = [words[1], "--json", *words[2:]]
    if words[:1] == ["help"]:
        words = [*(word for word in words[1:2] if word != "help"), "--help"]
    if not words or words[0] not in commands:
        _explain(words, commands)
    name, command = words[0], commands[words[0]]
    parser = _Parser(prog=f"stillroom {name}", description=command["help"], allow_abbrev=False)
    actions = declare(parser, name, command)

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
        flags = {flag[2:]: flag for action in actions.values() for flag in action.option_strings}
        guess = _did_you_mean(unknown[0][2:].partition("=")[0], flags) if unknown[0][:2] == "--" else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{guess}")
    return name, arguments


def declare(parser: argparse.ArgumentParser, name: str, command: Command) -> dict[str, argparse.Action]:
    """Give the parser the command's arguments, and return them by name."""
    actions = [_add(parser, argument) for argument in command["arguments"]]
    actions.append(parser.add_argument("--json", action="store_true", help="Print the result as JSON."))
    if name == "events":
        follow = "Keep printing events as they come."
        actions.append(parser.add_argument("-f", "--follow", action="store_true", help=follow))
    return {action.dest: action for action in actions}


def _add(parser: argparse.ArgumentParser, argument: Argument) -> argparse.Action:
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
        return parser.add_argument(
            f"--{name.replace('_', '-')}", required=argument.get("required", False), **options
        )
    if argument.get("words"):
        return parser.add_argument(name, nargs="*", **options)
    if kind == "array":
        return parser.add_argument(name, nargs="+" if argument["required"] else "*", **options)
    return parser.add_argument(name, nargs=None if argument["required"] else "?", **options)


def _explain(words: list[str], commands: dict[str, Command]) -> NoReturn:
    from stillroom.cli import overview  # A command that runs does not wait for it.

    parser = _Parser(prog="stillroom", add_help=False)
    subjects = overview.subjects(commands)
    if words and not words[0].startswith("-"):
        if "--help" in words and (topics := subjects.get(words[0].lower())):
            print(overview.listing(commands, topics))
            parser.exit()
        meant = {subject: f"help {subject}" for subject in subjects} | {
            name: name for name in [*commands, "help"]
        }
        guess = _did_you_mean(words[0], meant)
        parser.error(f"there is no command {words[0]!r}{guess}; `stillroom help all` lists them")
    parser.add_argument("--version", action="version", version=f"stillroom {__version__}")
    if not {"-h", "--help"} & set(words):
        parser.parse_args(words)
    print(overview.first_screen(commands))
    parser.exit()


def _did_you_mean(word: str, meant: dict[str, str]) -> str:
    from difflib import get_close_matches

    return "".join(f" (did you mean `{meant[near]}`?)" for near in get_close_matches(word.lower(), meant, 1))
