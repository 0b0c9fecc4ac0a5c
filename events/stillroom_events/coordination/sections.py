"""The marked section of a file, and the sessions' entries in the handoff's."""

from __future__ import annotations

import re
import zlib

from stillroom_events.errors import StillroomError
from stillroom_events.home import file_name

BEGIN, END = "<!-- stillroom:begin -->", "<!-- stillroom:end -->"
# A marker that shares its line with other words is only a mention.
_MARKER = re.compile(
    r"(?<![^\r\n\ufeff])[ \t]*<!--[ \t]*stillroom:(begin|end)[ \t]*-->[ \t]*(?:\r\n|\r|\n|\Z)", re.IGNORECASE
)
# A merge can leave more entries than a session's end keeps.
_MOST_REVISABLE = 20
_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)
_ENTRY = re.compile(r"(?<![^\r\n])<!-- stillroom:session (\S+) (\d{1,12}) ([0-9a-f]{8}) -->")


def split(text: str) -> tuple[str, str, str] | None:
    """Return the text up to the section, in it and after it, or None if there is none. Raise if it is damaged."""
    markers = list(_MARKER.finditer(text))
    if not markers:
        return None
    if [marker[1].lower() for marker in markers] != ["begin", "end"]:
        raise StillroomError(f"its markers are damaged: it needs one {BEGIN} line and then one {END} line")
    if _CONFLICT.search(text):
        raise StillroomError("it has an unresolved merge conflict")
    start, end = markers[0].end(), markers[1].start()
    return text[:start], text[start:end], text[end:]


class Entry:
    """One session's part of the handoff. Its checksum shows whether a person has changed it since."""

    def __init__(self, session: str, at: int, checksum: str, text: str) -> None:
        self.session = session
        self.at = at
        self.checksum = checksum
        self.text = text

    @classmethod
    def new(cls, session: str, at: int, body: str) -> Entry:
        checksum = _checksum(body)
        return cls(session, at, checksum, f"<!-- stillroom:session {session} {at} {checksum} -->\n{body}")

    @property
    def edited(self) -> bool:
        return _checksum(self.text.partition(" -->")[2]) != self.checksum


def entries(section: str) -> tuple[str, list[Entry]]:
    """Return what comes before a section's first entry, and the entries. Together they are the whole text."""
    markers = list(_ENTRY.finditer(section))
    starts = [*(marker.start() for marker in markers), len(section)]
    found = [Entry(m[1], int(m[2]), m[3], section[m.start() : starts[n + 1]]) for n, m in enumerate(markers)]
    return section[: starts[0]], found


def revisable(found: list[Entry]) -> list[Entry]:
    """Return the entries to ask the palace about: as a session's end wrote them, and with an id that it could have."""
    ours = [entry for entry in found if not entry.edited and entry.session == file_name(entry.session)]
    return ours[:_MOST_REVISABLE]


def _checksum(body: str) -> str:
    # Editors and formatters change white space unasked.
    return f"{zlib.crc32(''.join(body.split()).encode()):08x}"
