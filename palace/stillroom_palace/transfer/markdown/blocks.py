"""Cutting a Markdown file into the items that are filed: bullets, paragraphs and exported entries.

It goes line by line and keeps each line as written, where a Markdown parser would hold and rewrite every entry.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from stillroom_palace.transfer.markdown import masking, notation
from stillroom_palace.transfer.markdown.masking import Line
from stillroom_palace.transfer.reading import private_passages

DATE_FIELDS = ("valid_from", "date", "created", "created_at", "authored_at")
_FILING_FIELDS = {*DATE_FIELDS, "wing", "room", "hall", "valid_until", "superseded_by"}
_EXPORTED_FIELDS = {*_FILING_FIELDS, "drawer_id", "role", "kind", "session_id"}
_FRONT_MATTER_LINES = 200
_FIELD = re.compile(r"([\w -]+)[:=](.*)")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_CLOSING_HASHES = re.compile(r"(?:^|\s)#+$")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+")
_ENTRY_HEADING = re.compile(r"\d{4}-\d\d-\d\d-[a-z]+-[0-9a-f]{16}")
_NO_TEXT = re.compile(r"[-*_\s]*")
_DERIVED, _DERIVED_HEADING = "<!-- stillroom:derived -->", "<!-- stillroom:derived heading -->"
_OUR_LINE = re.compile(f"|{_DERIVED}|{_DERIVED_HEADING}|## {_ENTRY_HEADING.pattern}")
_JSON = json.JSONDecoder()


@dataclass
class Block:
    line: int
    lines: list[str] = field(default_factory=list)
    # The headings above it, by level.
    headings: dict[int, str] = field(default_factory=dict)
    is_bullet: bool = False
    # For what was exported, the particulars. `lines` are then those within its fence.
    data: dict[str, Any] | None = None
    # A person has put the exported entry within `<private>`.
    is_private: bool = False

    @property
    def titles(self) -> list[str]:
        """The headings in a person's words, outermost first. An exported entry's gives only a date."""
        return [title for title in self.headings.values() if title and not _ENTRY_HEADING.fullmatch(title)]


def front_matter(lines: Iterator[Line]) -> tuple[list[str], Iterator[Line]]:
    """Return the lines of the front matter, and the rest. A person's own fields, such as a title, are text too."""
    head: list[Line] = []
    written: list[str] = []
    for line in islice(lines, _FRONT_MATTER_LINES):
        head.append(line)
        if not (text := line[1].strip()):
            continue
        if len(written) > 1 and text in ("---", "..."):
            is_exported = any(row.startswith("drawer_id:") for row in written)
            known = _EXPORTED_FIELDS if is_exported else _FILING_FIELDS
            own = [row for row in head[:-1] if row[1].strip() != "---" and not _is_field(row[1], known)]
            return written[1:], chain(own, [(line[0], "")], lines)
        written.append(text)
        if written[0] != "---" or (len(written) == 2 and not _FIELD.fullmatch(text)):
            break
    return [], chain(head, lines)


def _is_field(line: str, among: set[str]) -> bool:
    if line.partition(":")[0] in among:
        return True
    return (found := _FIELD.fullmatch(line)) is not None and _key(found[1]) in among


def _key(written: str) -> str:
    return "_".join(written.lower().replace("-", " ").split())


def fields_of(lines: list[str]) -> dict[str, str]:
    """People's front matter is often not quite YAML."""
    pairs = (match.groups() for match in map(_FIELD.fullmatch, lines) if match)
    fields = {_key(key): _value(text.strip()) for key, text in pairs}
    return {key: value for key, value in fields.items() if value}


def _value(written: str) -> str:
    if written.startswith('"'):
        try:
            return str(_JSON.raw_decode(written)[0])
        except ValueError:
            return written.strip('"')
    if quoted := re.match("'((?:[^']|'')*)'", written):
        return quoted[1].replace("''", "'")
    value = re.sub(r"(?:^|\s+)#(?:\s.*)?$", "", written)
    return "" if value.lower() in ("null", "none", "~", "[]") else value


def blocks(lines: Iterator[Line], *, whole: bool) -> Iterator[Block]:
    """With `whole`, all that a person wrote between exported entries is one block.

    A person's lines are masked together. Exported entries were masked one by one, and must stay as they are.
    """
    cutter = _Cutter(whole)
    written: list[Line] = []
    depth = start = 0
    for piece in _apart(lines):
        if not isinstance(piece, Block):
            written.append(piece)
            continue
        latest = "\n".join(line for _, line in written[start:])
        if depth := private_passages.left_open(f"{'<private>' * depth}\n{latest}"):
            piece.is_private, start = True, len(written)
        else:
            yield from _cut(written, cutter)
            written, start = [], 0
        yield piece
    yield from _cut(written, cutter)


def _apart(lines: Iterator[Line]) -> Iterator[Line | Block]:
    """Yield exported entries as blocks, and the rest as lines. A derived line loses its words."""
    fence: list[Line] = []
    for number, line in lines:
        if fence and not line.strip():
            fence.append((number, line))
        elif line.startswith("<!--") and (data := _data(line)) is not None:
            while fence and not fence[-1][1].strip():
                fence.pop()
            yield Block(fence[0][0] if fence else number, [text for _, text in fence[1:-1]], data=data)
            fence = []
        else:
            yield from fence
            fence = []
            if opening := _FENCE.match(line):
                fence = _through_closing((number, line), lines, opening[1])
            elif (own := notation.unstamped(line)) is None:
                yield number, _DERIVED_HEADING if _HEADING.fullmatch(line) else _DERIVED
            else:
                yield number, _DERIVED_HEADING if own.startswith("<!-- stillroom:seal ") else own
    yield from fence


def _cut(written: list[Line], cutter: "_Cutter") -> Iterator[Block]:
    # Between an export's entries there is mostly nothing to mask, and looking would slow its reading.
    is_ours = all(_OUR_LINE.fullmatch(line) for _, line in written)
    lines = iter(written) if is_ours else masking.masked(written)
    for number, line in lines:
        if opening := _FENCE.match(line):
            cutter.attach(_through_closing((number, line), lines, opening[1]))
        elif line or cutter.is_open:
            yield from cutter.take(number, line)
    yield from cutter.end()


def _data(line: str) -> dict[str, Any] | None:
    try:
        return notation.data_in(line)
    except (ValueError, RecursionError):
        return {}


def _through_closing(opening: Line, lines: Iterable[Line], fence: str) -> list[Line]:
    taken = [opening]
    for line in lines:
        taken.append(line)
        if fence in line[1] and not line[1].strip().strip(fence[0]):
            break
    return taken


class _Cutter:
    """Gathers a person's lines. A bullet takes what is indented below it, and a paragraph its code."""

    def __init__(self, whole: bool) -> None:
        self._whole = whole
        self._headings: dict[int, str] = {}
        self._open: Block | None = None
        # The latest heading, until something comes below it.
        self._bare: Block | None = None

    @property
    def is_open(self) -> bool:
        return self._open is not None

    def take(self, number: int, line: str) -> Iterator[Block]:
        if line in (_DERIVED, _DERIVED_HEADING):
            yield from self.end()
            if line == _DERIVED_HEADING:
                self._headings = {}
        elif self._whole:
            self.attach([(number, line)] if self._open or line.strip() else [])
        elif heading := _HEADING.fullmatch(line):
            title = _CLOSING_HASHES.sub("", heading[2].strip()).strip()
            yield from self._head(number, len(heading[1]), title)
        elif (
            _UNDERLINE.fullmatch(line)
            and (above := self._open)
            and len(above.lines) == 1
            and not above.is_bullet
        ):
            self._open = None
            yield from self._head(above.line, 1 if line[0] == "=" else 2, above.lines[0].strip())
        elif _NO_TEXT.fullmatch(line):
            self.attach([(number, "")] if self._open else [])
        elif bullet := _BULLET.match(line):
            self._bare = None
            yield from self.end()
            self._open = Block(number, [line[bullet.end() :]], self._headings, is_bullet=True)
        else:
            if self._open and not self._open.lines[-1].strip() and not line[0].isspace():
                yield from self.end()
            self.attach([(number, line)])

    def _head(self, number: int, level: int, title: str) -> Iterator[Block]:
        is_ours = _ENTRY_HEADING.fullmatch(title)
        if level > max(self._headings, default=0) and not is_ours:
            self._bare = None
        yield from self.end()
        self._headings = {above: text for above, text in self._headings.items() if above < level}
        self._headings[level] = title
        self._bare = None if is_ours else Block(number, headings=self._headings)

    def attach(self, lines: list[Line]) -> None:
        if lines:
            self._open = self._open or Block(lines[0][0], headings=self._headings)
            self._open.lines += [line for _, line in lines]

    def end(self) -> Iterator[Block]:
        if block := self._open or self._bare:
            yield block
        self._bare = None
        self._open = None
