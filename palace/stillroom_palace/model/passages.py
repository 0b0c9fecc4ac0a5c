"""Splitting text into passages at natural boundaries, losing no character."""

import re

DRAWER_CHARS = 800
# A file is cut by its reader, to a size that the user sets.
FILE_DRAWER_CHARS = 4000

# Best first. Each match ends where a passage may end.
_BOUNDARIES = tuple(
    re.compile(pattern)
    for pattern in (
        r"\n(?=#{1,6} )|\n[ \t\r]*\n",
        r"\n",
        r"[.!?][\"')\]]* |[。！？]",
        r"[ \t]",
        r"[,;:，、>})\]]",
    )
)


def split(text: str, limit: int = DRAWER_CHARS) -> list[str]:
    """Return passages of at most `limit` characters that join back into `text`."""
    passages, start = [], 0
    while len(text) - start > limit:
        end = _best_end(text, start + limit // 3, start + limit)
        passages.append(text[start:end])
        start = end
    return [*passages, text[start:]]


def _best_end(text: str, earliest: int, latest: int) -> int:
    for boundary in _BOUNDARIES:
        if found := list(boundary.finditer(text, earliest, latest)):
            return found[-1].end()
    return latest
