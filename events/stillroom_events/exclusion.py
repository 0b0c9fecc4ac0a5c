"""Which folders the setting `exclude` covers."""

from __future__ import annotations

import os

from stillroom_events.project import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def is_excluded(directory: str, patterns: Sequence[str]) -> bool:
    """Tell whether a directory, or its project, is at or below an excluded folder."""
    if not patterns or not directory:
        return False
    places = {directory, os.path.realpath(directory), project_root(directory)}
    return any(_is_below(place, pattern) for place in places for pattern in patterns)


def _is_below(place: str, pattern: str) -> bool:
    pattern = os.path.expanduser(pattern).rstrip("/")
    if os.path.isabs(pattern) and f"{place}/".startswith((f"{pattern}/", f"{os.path.realpath(pattern)}/")):
        return True
    if os.path.isabs(pattern) and not any(wildcard in pattern for wildcard in "*?["):
        return False
    from fnmatch import fnmatchcase

    return fnmatchcase(f"{place}/", f"{pattern}/*" if os.path.isabs(pattern) else f"*/{pattern}/*")
