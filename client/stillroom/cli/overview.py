"""What `stillroom --help` prints: the few commands to begin with, then the rest by topic."""

import textwrap

from stillroom.cli.commands import Command

_EVERYDAY = {
    "demo": "Watch a session be warned of a mistake, in a throwaway palace",
    "install": "Wire Stillroom in: `stillroom install claude-code`",
    "mine": "Import past sessions or files: `stillroom mine --discover`",
    "search": "Find passages by their words and their meaning",
    "get": "Show a passage in its conversation",
    "lessons": "List the mistakes and requests that keep coming back",
    "remember": "File a note, word for word",
    "wake-up": "Print what a new session in this project would be told",
    "forget": "Erase something for good",
    "ui": "Open the viewer in a browser",
    "status": "Show what is stored, and how the worker is doing",
    "doctor": "Check the installation, and give the remedy for each fault",
}
# Each topic with the areas that it gathers.
_TOPICS = {
    "Set-up": ("setup", "coordination"),
    "Filing": ("filing", "wings", "export"),
    "Recall": ("recall", "lessons", "fixes", "browsing"),
    "Graph": ("graph",),
    "Curation": ("curation", "curator"),
    "Upkeep": ("upkeep",),
    "Erasing": ("erasure",),
    "Care": ("care", "diagnosis"),
    "Running": ("running",),
    "Serving": ("serving", "keys"),
}
_WIDTH = 79


def by_topic(commands: dict[str, Command]) -> dict[str, list[str]]:
    """Every command's name, once. An area that no topic gathers is a topic of its own."""
    areas: dict[str, list[str]] = {}
    for name, command in commands.items():
        areas.setdefault(command["area"], []).append(name)
    topics = {
        topic: [name for area in gathered for name in areas.pop(area, [])]
        for topic, gathered in _TOPICS.items()
    }
    topics.update((area.capitalize(), names) for area, names in areas.items())
    return {topic: names for topic, names in topics.items() if names}


def overview(commands: dict[str, Command]) -> str:
    lines = [
        "usage: stillroom COMMAND [ARGUMENTS] [--json]",
        "       stillroom help COMMAND",
        "       stillroom --version",
        "",
        "Local-first, verbatim memory for coding agents. The palace is the store, a wing",
        "is a project, a room is a topic in it, and a drawer is one passage with an id.",
        "",
        "To begin with:",
        *(f"  {name:<10}{summary}" for name, summary in _EVERYDAY.items()),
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
