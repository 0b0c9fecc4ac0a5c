"""Masking what a person wrote in a Markdown file before it is cut, because a cut could hide a secret."""

from collections import defaultdict
from collections.abc import Iterator

from stillroom_palace.model.entries import storable

Line = tuple[int, str]


def masked(lines: list[Line]) -> Iterator[Line]:
    """Each line keeps its number in the file, although one marker may stand for many lines."""
    before = [line for _, line in lines]
    after = storable("\n".join(before)).split("\n") if lines else []
    places: dict[str, list[int]] = defaultdict(list)
    for place in reversed(range(len(before))):
        places[before[place]].append(place)
    old = 0
    for new, line in enumerate(after):
        # A line can have moved up only by as many as masking has yet to account for.
        spare = len(before) - old - (len(after) - new)
        later = places[line]
        while later and later[-1] < old:
            later.pop()
        if later and later[-1] <= old + spare:
            old = later[-1]
        yield lines[min(old, len(lines) - 1)][0], line
        old += 1
