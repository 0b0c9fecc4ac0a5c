"""What `stillroom help` prints: the few commands to begin with, or those of a topic."""

import textwrap

from stillroom.cli.commands import Command

_WIDTH = 79


def by_topic(commands: dict[str, Command]) -> dict[str, list[str]]:
    topics: dict[str, list[str]] = {}
    for name, command in commands.items():
        topics.setdefault(command["topic"], []).append(name)
    return topics


def subjects(commands: dict[str, Command]) -> dict[str, list[str]]:
    """Map each word that `help` takes, other than a command, to the topics that it shows."""
    topics = list(by_topic(commands))
    return {topic.lower(): [topic] for topic in topics} | {"all": topics}


def summary(command: Command) -> str:
    return command["help"].partition(". ")[0].removesuffix(".")


def first_screen(commands: dict[str, Command]) -> str:
    first = sorted(
        (*mark, name) for name, command in commands.items() if (mark := command.get("first_screen"))
    )
    topics = ", ".join(by_topic(commands)).lower()
    lines = [
        "usage: stillroom COMMAND [ARGUMENTS] [--json]",
        "",
        "Local-first, verbatim memory for coding agents.",
        "",
        *(_row(name, text, 10) for _, text, name in first),
        "",
        "More:",
        _row("stillroom help COMMAND", "Explain a command and its flags", 24),
        _row("stillroom help TOPIC", f"List the commands for {topics}", 24),
        _row("stillroom help all", "List every command", 24),
        _row("stillroom demo", "See it work, without touching your own data", 24),
        _row("stillroom --version", "Print the version", 24),
    ]
    return "\n".join(lines)


def listing(commands: dict[str, Command], topics: list[str]) -> str:
    names, column = by_topic(commands), max(map(len, commands)) + 2
    lines = []
    for topic in topics:
        lines += [f"{topic}:", *(_row(name, summary(commands[name]), column) for name in names[topic]), ""]
    return "\n".join([*lines, "`stillroom help COMMAND` explains a command and its flags."])


def _row(name: str, text: str, column: int) -> str:
    start = f"  {name:<{column}}"
    return textwrap.fill(
        text, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False
    )
