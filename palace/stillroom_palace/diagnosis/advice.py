"""A category's verdict from its findings, and commands to advise."""

import shlex
from collections.abc import Sequence

from stillroom_events.operations.diagnosis import Category, CategoryName, Reading
from stillroom_events.readings import category

# A reading, with its examples.
Finding = tuple[Reading, list[str]]
_LONGEST_COMMAND = 200
_EXAMPLES_A_READING = 3


def verdict(name: CategoryName, found: Sequence[Finding]) -> Category:
    """Only a few examples are kept, so those of weak readings come first."""
    weakest_first = sorted(found, key=lambda finding: not finding[0].weak)
    examples = [text for _, own in weakest_first for text in own[:_EXAMPLES_A_READING]]
    return category(name, [each for each, _ in found], examples)


def command(operation: str, *words: str) -> str:
    """Return a command to paste. Names that would not survive that are left for the user to fill in."""
    line = f"stillroom {operation} {shlex.join(words)}"
    fits = len(line) <= _LONGEST_COMMAND and line.isprintable() and "`" not in line
    return f"`{line}`" if fits else f"`stillroom {operation}`"
