"""Tab completion. The script holds every command and flag, so pressing Tab starts no Python."""

import argparse

import shtab

from stillroom.cli import overview, parser
from stillroom.cli.commands import Command


def script(shell: str, commands: dict[str, Command]) -> str:
    root = argparse.ArgumentParser(prog="stillroom")
    root.add_argument("--version", action="version", help="Print the version.")
    choices = root.add_subparsers()
    for name, command in commands.items():
        actions = parser.declare(choices.add_parser(name, help=overview.summary(command)), name, command)
        for argument in command["arguments"]:
            if argument.get("path"):
                vars(actions[argument["name"]])["complete"] = shtab.FILE
    explain = choices.add_parser("help", help="Explain a command, or list those of a topic")
    explain.add_argument("subject", nargs="?", choices=[*overview.subjects(commands), *commands])
    return shtab.complete(root, shell)
