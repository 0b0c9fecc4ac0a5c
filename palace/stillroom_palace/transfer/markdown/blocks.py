"""Cutting a Markdown file into the items that are filed: bullets, paragraphs and exported entries."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, dropwhile, groupby, islice
from typing import Any

import yaml

from stillroom_palace.transfer.markdown import masking, notation
from stillroom_palace.transfer.markdown.masking import Line
from stillroom_palace.transfer.reading import outline, private_passages

DATE_FIELDS = ("valid_from", "date", "created", "created_at", "authored_at")
_FILING_FIELDS = {*DATE_FIELDS, "wing", "room", "hall", "valid_until", "superseded_by"}
_EXPORTED_FIELDS = {*_FILING_FIELDS, "drawer_id", "role", "kind", "session_id"}
_FRONT_MATTER_LINES = 200
_FIELD = re.compile(r"([\w -]+)[:=](.*)")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}#{1,6}\s")
# A longer number is part of the text, such as a year.
_MARKER = re.compile(r"^(?:[-*+•]|\d{1,3}[.)])\s*")
_COMMENT = re.compile(r"(?:^|\s)#(?:\s.*)?$")
_ENTRY_HEADING = re.compile(r"\d{4}-\d\d-\d\d-[a-z]+-[0-9a-f]{16}")
_DERIVED, _DERIVED_HEADING = "<!-- stillroom:derived -->", "<!-- stillroom:derived heading -->"
_OUR_LINE = re.compile(f"|{_DERIVED}|{_DERIVED_HEADING}|## {_ENTRY_HEADING.pattern}")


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
    """People's front matter is often not quite YAML, so each field that we use is read by itself."""
    pairs = ((_key(match[1]), match[2]) for match in map(_FIELD.fullmatch, lines) if match)
    fields = {key: _value(written.strip()) for key, written in pairs if key in _EXPORTED_FIELDS}
    return {key: value for key, value in fields.items() if value}


def _value(written: str) -> str:
    """Only quotations are read as YAML, to which `#general` is a comment and `!urgent` a type."""
    if not written.startswith(("'", '"')):
        value = _COMMENT.sub("", written).rstrip()
        return "" if value.lower() in ("null", "none", "~", "[]") else value
    try:
        quoted = next(token for token in yaml.scan(written) if isinstance(token, yaml.ScalarToken))
        # JSON spells an emoji as two halves, which YAML leaves apart.
        return str(quoted.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    except (yaml.YAMLError, ValueError, OverflowError):
        return written.strip(written[0])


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
            yield from cutter.cut(written)
            written, start = [], 0
        yield piece
    yield from cutter.cut(written)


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
                yield number, _DERIVED_HEADING if _HEADING.match(line) else _DERIVED
            else:
                yield number, _DERIVED_HEADING if own.startswith("<!-- stillroom:seal ") else own
    yield from fence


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

    def cut(self, written: list[Line]) -> Iterator[Block]:
        # Between an export's entries there is mostly nothing to mask, and looking would slow its reading.
        is_ours = all(_OUR_LINE.fullmatch(line) for _, line in written)
        lines = written if is_ours else masking.masked(written)
        for is_derived, run in groupby(lines, lambda line: line[1] in (_DERIVED, _DERIVED_HEADING)):
            if is_derived:
                self._headings = {} if any(line == _DERIVED_HEADING for _, line in run) else self._headings
            elif own := list(dropwhile(lambda line: not line[1].strip(), run)):
                numbers, texts = zip(*own, strict=True)
                whole = [Block(numbers[0], list(texts), self._headings)]
                yield from whole if self._whole else self._outlined(numbers, texts)

    def _outlined(self, numbers: Sequence[int], texts: Sequence[str]) -> list[Block]:
        """A heading with nothing below it is a block by itself."""
        found: list[Block] = []
        end = 0
        for part in outline.parts(texts):
            last, own = found[-1] if found else None, list(texts[part.start : part.end])
            is_ours = bool(_ENTRY_HEADING.fullmatch(part.title))
            is_below = part.shape != "heading" or (
                part.level > max(self._headings, default=0) and not is_ours
            )
            if last and not last.lines and is_below:
                found.pop()
            at_margin = not own[0][:1].isspace()
            is_apart = part.shape == "paragraph" and part.start > end and at_margin
            if part.shape == "heading":
                self._headings = {level: text for level, text in self._headings.items() if level < part.level}
                self._headings[part.level] = part.title
                found += [] if is_ours else [Block(numbers[part.start], headings=self._headings)]
            elif part.shape == "item" and at_margin:
                own[0] = _MARKER.sub("", own[0])
                found.append(Block(numbers[part.start], own, self._headings, is_bullet=True))
            elif last and last.lines and last.headings is self._headings and not is_apart:
                last.lines += [""] * (part.start - end) + own
            else:
                found.append(Block(numbers[part.start], own, self._headings))
            end = part.end
        return found
