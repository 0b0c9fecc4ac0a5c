"""Which edit wrote a line. Edits name no line numbers, so the line is known by its text and its neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

from stillroom_events.errors import StillroomError
from stillroom_palace.knowledge.calls.changes import Change

_TELLING_CHARS = 8


class Line(NamedTuple):
    before: str
    text: str
    after: str
    # Its text alone tells it from the file's other lines.
    is_distinct: bool


def is_telling(line: str) -> bool:
    return len(line) >= _TELLING_CHARS and any(map(str.isalnum, line))


def read(file: str, number: int) -> Line:
    try:
        with open(file, encoding="utf-8-sig", errors="replace") as text:
            lines = [line.strip() for line in text]
    except OSError as error:
        raise StillroomError(f"cannot read {file}: {error.strerror}") from None
    if not 1 <= number <= len(lines):
        raise StillroomError(f"there is no line {number}; the file has {len(lines)}")
    before, line, after = ["", *lines, ""][number - 1 : number + 2]
    return Line(before, line, after, lines.count(line) == 1 and any(map(str.isalnum, line)))


def writer(line: Line, changes: Sequence[Change]) -> int | None:
    """Return the place of the change that last brought the line. Writing it out again does not count."""
    found, best, stands = None, 0, False
    for nth, change in enumerate(changes):
        fit = _fit(line, change.new)
        had = (best if stands else 0) if change.old is None else _fit(line, change.old)
        if fit and not (had and (line.is_distinct or had >= fit)) and (line.is_distinct or fit >= best):
            found, best = nth, fit
        if fit or had:
            stands = bool(fit)
    return found


def _fit(line: Line, text: str) -> int:
    """Return 0 if the text lacks the line, and more for each neighbour that it has too."""
    pieces = [piece.strip() for piece in text.split("\n")]
    best = 0
    for nth, piece in enumerate(pieces):
        # A replacement may begin and end within a line.
        is_part = nth in (0, len(pieces) - 1) and is_telling(piece) and piece in line.text
        if piece == line.text or is_part:
            beside = (pieces[max(nth - 1, 0) : nth], line.before), (pieces[nth + 1 : nth + 2], line.after)
            neighbours = sum(bool(own) and given == [own] for given, own in beside)
            best = max(best, neighbours + line.is_distinct)
    return best
