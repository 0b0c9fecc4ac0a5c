"""Cutting a file into passages at its headings and top-level definitions.

A cut depends only on the text near it, so an edit leaves the passages further off as they were.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from stillroom_palace.model import passages
from stillroom_palace.model.entries import storable
from stillroom_palace.transfer.reading import outline

_MARKDOWN = (".md", ".markdown", ".mdx")
_TOP_LEVEL = re.compile(r"(?!end\b|else\b|elif\b|except\b|finally\b|fi\b|done\b|esac\b)[^\s})\]{]")
_CLOSED = re.compile(r"[})\]]+;?\s*|end\s*")


@dataclass(frozen=True, slots=True)
class Sizes:
    longest: int
    # A shorter section is joined to the next.
    shortest: int


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    line: int


def passages_of(text: str, suffix: str, sizes: Sizes) -> Iterator[Passage]:
    """Mask a file's text as a whole, since a cut could hide a secret, and then split it."""
    # Only in prose is an unclosed `<private>` the writer's wish to hide the rest.
    masked = storable(text, "user" if suffix.lower() in (*_MARKDOWN, ".rst", ".txt") else "tool")
    line_in_file, lines = _line_numbers(text, masked), 0
    for piece in _pieces(masked, suffix, sizes):
        if piece.strip():
            blank = piece.count("\n", 0, len(piece) - len(piece.lstrip()))
            yield Passage(piece.split("\n", blank)[-1], line_in_file(lines + blank) + 1)
        lines += piece.count("\n")


def _pieces(text: str, suffix: str, sizes: Sizes) -> Iterator[str]:
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    starts = [0, *(_headings(lines) if suffix.lower() in _MARKDOWN else _definitions(lines)), len(lines)]
    held = ""
    for start, end in pairwise(starts):
        section = "".join(lines[start:end])
        # A section that fits is not cut for the sake of a short one before it.
        if held and len(section) <= sizes.longest < len(held) + len(section):
            yield held
            held = ""
        held += section
        if len(held) >= sizes.shortest:
            yield from passages.split(held, sizes.longest)
            held = ""
    yield from passages.split(held, sizes.longest)


def _headings(lines: list[str]) -> Iterator[int]:
    return (part.start for part in outline.parts(lines) if part.shape == "heading")


def _definitions(lines: list[str]) -> Iterator[int]:
    """In any language, a definition starts at the margin after a gap, with its comments and decorators."""
    for number in range(1, len(lines)):
        before = lines[number - 1]
        if _TOP_LEVEL.match(lines[number]) and (not before.strip() or _CLOSED.fullmatch(before)):
            yield number


def _line_numbers(text: str, masked: str) -> Callable[[int], int]:
    """Map the masked text's lines to the file's: one marker may stand for many lines."""
    if text.count("\n") == masked.count("\n"):
        return lambda line: line
    changes = SequenceMatcher(None, text.split("\n"), masked.split("\n")).get_opcodes()
    return [old + step for _, old, _, start, end in changes for step in range(end - start)].__getitem__
