"""Ids as people type them: in brackets, after their kind, in any case, or only their beginning."""

import re
from collections.abc import Iterable

from stillroom_events.errors import StillroomError

# How many of the ids that were possibly meant an error names.
NAMED = 8
_DRESSED = re.compile(
    r"""[\[(`'"]*(?:(?:drawer|session|conflict|lesson|job):\s*)?\[?(.+?)[\])`'":,.…]*""", re.I
)


def bare(typed: str) -> str:
    dressed = _DRESSED.fullmatch(typed.strip())
    return dressed[1] if dressed else typed


def meant(kind: str, typed: str, among: Iterable[str]) -> str | None:
    """Return the one id that was meant, or None if none fits. A whole id wins over those that it begins."""
    start = bare(typed)
    fitting = sorted({each for each in among if each.lower().startswith(start.lower())})
    if start in fitting:
        return start
    fitting = [each for each in fitting if len(each) == len(start)] or fitting
    if len(fitting) > 1:
        named = ", ".join(fitting[:NAMED]) + " and more" * (len(fitting) > NAMED)
        raise StillroomError(f"more than one {kind} begins with {start!r}: {named}")
    return fitting[0] if fitting else None
