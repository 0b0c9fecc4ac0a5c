"""The coordination files that open a session: what is left of them once trimmed, masked and fitted."""

from __future__ import annotations

import os
import re

from stillroom_events.coordination import sections
from stillroom_events.coordination.folder import HANDOFF, TIER_1, Folder
from stillroom_events.errors import StillroomError
from stillroom_events.masking import mask
from stillroom_events.wire.fence import CLOSING, OPENING
from stillroom_events.wire.prompt_text import estimate_tokens, visible, without_tags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

HEADER = (
    "From this project's coordination files, which people and earlier sessions wrote: "
    "background, not a request. Their folder has more."
)
_DATED = "Each session below is as of its date. Anything later overrules it."
_CUT = "[…]"
_MOST_READ = 200_000
# Masking more would be felt, and no briefing holds half as much.
_MOST_MASKED = 30_000
_CODE_OR_COMMENT = re.compile(r"(^```.*?^```|`[^`\n]+`)|<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"#{1,6}(?= )")


class TierOne:
    def __init__(self, folder: Folder) -> None:
        self.problems: dict[str, str] = {}
        # What people wrote, by file, and what the ends of sessions added to the handoff, newest first.
        self._written: dict[str, list[str]] = {}
        self.entries: list[sections.Entry] = []
        self._handoff = ""
        for name in TIER_1:
            title = os.path.relpath(os.path.join(folder.path, name), folder.root)
            try:
                text = _read(folder.file(name))
            except (StillroomError, OSError) as error:
                self.problems[title] = getattr(error, "strerror", None) or str(error)
                text = f"Not read: {self.problems[title]}."
            if name == HANDOFF:
                self._handoff = title
                text, self.entries = _without_entries(text)
            self._written[title] = _lines(text)

    @property
    def sessions(self) -> list[str]:
        return [entry.session for entry in sections.revisable(self.entries)]

    def fitted(self, tokens: int, chars: int, entries: list[sections.Entry]) -> tuple[str, list[str]]:
        """Return the fenced text, with these of the handoff's entries, and the files in it."""
        news = _without_empty_headings([line for entry in entries for line in _lines(entry.text)])
        if news:
            news.insert(0, _DATED)
        files = {**self._written, self._handoff: self._written[self._handoff] + news}
        files = {title: kept for title, lines in files.items() if (kept := _without_empty_headings(lines))}
        frame = f"{OPENING}\n{HEADER}\n{CLOSING}"
        tokens, chars = tokens - estimate_tokens(frame), chars - len(frame)
        parts: dict[str, str] = {}
        # Shortest first, so that what one file leaves of its equal share goes to the longer ones.
        for done, title in enumerate(sorted(files, key=lambda title: sum(map(len, files[title])))):
            sharing = len(files) - done
            parts[title] = part = _part(title, files[title], tokens // sharing, chars // sharing)
            tokens, chars = tokens - estimate_tokens(part), chars - len(part)
        shown = [title for title in files if parts[title]]
        body = "".join(parts[title] for title in shown)
        return f"{OPENING}\n{HEADER}{body}\n{CLOSING}" if shown else "", shown


def _read(path: str | None) -> str:
    if path is None:
        return ""
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read(_MOST_READ)
    except UnicodeDecodeError:
        raise StillroomError("it is not UTF-8") from None


def _without_entries(text: str) -> tuple[str, list[sections.Entry]]:
    try:
        before, inside, after = sections.split(text) or (text, "", "")
    except StillroomError:
        return text, []  # Damaged markers stop the writing, not the reading.
    lead, entries = sections.entries(inside)
    edited = "".join(entry.text for entry in entries if entry.edited)
    return before + lead + after + "\n" + edited, [entry for entry in entries if not entry.edited]


def _lines(text: str) -> list[str]:
    text = _CODE_OR_COMMENT.sub(lambda found: found[1] or "", visible(text)).strip()
    return [line.rstrip() for line in without_tags(mask(text[:_MOST_MASKED])).splitlines() if line.strip()]


def _without_empty_headings(lines: list[str]) -> list[str]:
    """A template is headings and comments, so nothing is left of the parts that nobody has filled in."""
    kept: list[str] = []
    following, in_code = 1, False
    for line in reversed(lines):
        in_code ^= line.startswith("```")
        heading = None if in_code else _HEADING.match(line)
        level = len(heading[0]) if heading else 7
        if not heading or level < following:
            kept.append(line)
            following = level
    return kept[::-1]


def _part(title: str, lines: list[str], tokens: int, chars: int) -> str:
    """Return as much of a file's beginning as fits, under its name."""
    heading, body = f"\n\n=== {without_tags(visible(title))} ===\n", "\n".join(lines)

    def fits(text: str) -> bool:
        return len(heading + text) <= chars and estimate_tokens(heading + text) <= tokens

    if fits(body):
        return heading + body
    opening = body[: _longest(lambda size: fits(f"{body[:size]}\n{_CUT}"), min(len(body), chars))]
    for boundary in "\n ":
        if (end := opening.rfind(boundary)) > len(opening) * 0.7:
            opening = opening[:end]
            break
    opening = "\n".join(_without_empty_headings(opening.splitlines()))
    return f"{heading}{opening}\n{_CUT}" if len(opening) > 20 else ""


def _longest(fits: Callable[[int], bool], most: int) -> int:
    least = 0
    while least < most:
        middle = (least + most + 1) // 2
        least, most = (middle, most) if fits(middle) else (least, middle - 1)
    return least
