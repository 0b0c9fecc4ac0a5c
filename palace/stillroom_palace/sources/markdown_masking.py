"""Masking what a person wrote in a Markdown file before it is cut, because a cut could hide a secret."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from stillroom_palace.entries import storable

Line = tuple[int, str]


def masked(lines: list[Line]) -> Iterator[Line]:
    """Each line keeps its number in the file, although one marker may stand for many lines."""
    before = [line for _, line in lines]
    after = storable("\n".join(before)).split("\n") if lines else []
    if len(after) == len(before):
        yield from zip((number for number, _ in lines), after, strict=True)
        return
    for _, old, old_end, start, end in SequenceMatcher(None, before, after).get_opcodes():
        for step, line in enumerate(after[start:end]):
            yield lines[max(min(old + step, old_end - 1), 0)][0], line
