"""What `stillroom --help` prints: the few commands to begin with, then the rest by topic."""

import textwrap

from stillroom.cli.commands import Command

_WIDTH = 79


def by_topic(commands: dict[str, Command]) -> dict[str, list[str]]:
    topics: dict[str, list[str]] = {}
    for name, command in commands.items():
        topics.setdefault(command["topic"], []).append(name)
    return topics


def overview(commands: dict[str, Command]) -> str:
    first = sorted(
        (*mark, name) for name, command in commands.items() if (mark := command.get("first_screen"))
    )
    lines = [
        "usage: stillroom COMMAND [ARGUMENTS] [--json]",
        "       stillroom help COMMAND",
        "       stillroom --version",
        "",
        "Local-first, verbatim memory for coding agents. The palace is the store, a wing",
        "is a project, a room is a topic in it, and a drawer is one passage with an id.",
        "",
        "To begin with:",
        *(f"  {name:<10}{summary}" for _, summary, name in first),
        "",
        "All commands:",
    ]
    for topic, names in by_topic(commands).items():
        lines += textwrap.wrap(
            ", ".join(names),
            _WIDTH,
            initial_indent=f"  {topic:<9} ",
            subsequent_indent=" " * 12,
            break_on_hyphens=False,
        )
    return "\n".join(lines)
