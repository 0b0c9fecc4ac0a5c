"""Masking an entry that is already in drawers, while moving their boundaries as little as possible."""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby

from stillroom_events.masking import mask
from stillroom_palace.model import passages


def unbroken_runs(parts: Sequence[sqlite3.Row]) -> Iterator[list[sqlite3.Row]]:
    """Group an entry's drawers between the gaps that forgetting has left."""
    for _, run in groupby(enumerate(parts), key=lambda pair: pair[1]["part"] - pair[0]):
        yield [row for _, row in run]


def masked(parts: Sequence[sqlite3.Row]) -> dict[int, str]:
    """Return each part's text after masking. A part that a long secret filled is left out."""
    after: dict[int, str] = {}
    for run in unbroken_runs(parts):
        texts = [row["text"] for row in run]
        # A tag that the user left open took effect on filing. One that is still here hides nothing.
        dealt = _deal(texts, mask("".join(texts), "tool"))
        after.update((row["part"], text) for row, text in zip(run, dealt, strict=True) if text)
    return after


def _deal(before: list[str], text: str) -> list[str]:
    """Cut the masked text into as many pieces as there were. Unchanged ones at either end stay as they are."""
    first, last, start, end = 0, len(before), 0, len(text)
    while first < last - 1 and text.startswith(before[first], start):
        start, first = start + len(before[first]), first + 1
    while first < last - 1 and text.endswith(before[last - 1], start, end):
        end, last = end - len(before[last - 1]), last - 1
    room = last - first
    pieces = passages.split(text[start:end]) if room > 1 else [text[start:end]]
    middle = [*pieces[: room - 1], "".join(pieces[room - 1 :]), *[""] * room][:room]
    return [*before[:first], *middle, *before[last:]]
