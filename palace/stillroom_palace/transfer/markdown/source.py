"""Reading a Markdown palace, whether it was exported, edited or written by hand."""

import textwrap
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_palace.model import passages
from stillroom_palace.model.entries import Skip
from stillroom_palace.store import wings
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.jsonl import rows
from stillroom_palace.transfer.jsonl.folder import MARKER, marker_of
from stillroom_palace.transfer.jsonl.saved import VERSION, Ending, Note, SavedEntry
from stillroom_palace.transfer.markdown import blocks, names, notation, sessions, tree, validity
from stillroom_palace.transfer.markdown.blocks import DATE_FIELDS, Block
from stillroom_palace.transfer.reading import written_dates
from stillroom_palace.transfer.reading.base import Item, RewrittenSource, read_ahead, stamp_of

_NAMED = 3
_HIDDEN = "[masked:private]"
PRIVATE = Skip("private")


class MarkdownPalace(RewrittenSource):
    name = "markdown-palace"
    reads_folders = True

    def recognises(self, path: Path) -> bool:
        return path.is_dir() and tree.is_palace(path)

    def stamp(self, path: Path) -> str:
        return stamp_of(tree.pages(path))

    def read(self, path: Path, cursor: Cursor) -> Generator[Item]:
        return read_ahead(self._items(path))

    def _items(self, path: Path) -> Generator[Item]:
        if not path.is_dir():
            raise StillroomError("a Markdown palace is a folder")
        if marker_of(path).get("version", VERSION) != VERSION:
            raise StillroomError(f"only version {VERSION} of the export can be read; upgrade Stillroom")
        problems = []
        for file in _in_order(path):
            try:
                yield from items(path, file)
            except StillroomError as error:
                problems.append(f"{file.relative_to(path)}: {error}")
        if problems:
            raise StillroomError(f"{_first_of(problems, 'files')}. The rest was read")


def _first_of(problems: list[str], others: str) -> str:
    more = f"; and {len(problems) - _NAMED:,} more {others}" if problems[_NAMED:] else ""
    return "; ".join(problems[:_NAMED]) + more


def _in_order(root: Path) -> Iterator[Path]:
    """Facts come last, after the drawers that they cite."""
    reference, last = str(root / names.REFERENCE), []
    for file in tree.pages(root):
        if str(file) == reference:
            last.append(file)
        else:
            yield file
    yield from last


class _Damaged(StillroomError):
    """An export's comment cannot be read, and no text stands with it."""


def items(root: Path, file: Path) -> Iterator[Item]:
    """Yield all that can be read of one file, and then name what could not."""
    problems = []
    try:
        if sessions.is_page(root, file):
            return
        with file.open(encoding="utf-8-sig") as text:
            lines = enumerate(map(str.removesuffix, text, repeat("\n")), 1)
            head, body = blocks.front_matter(lines)
            page = _Page(root, file, head, is_one_note=file.parent.name.lower() == "drawers")
            for block in blocks.blocks(body, whole=page.is_one_note):
                try:
                    yield from page.items(block)
                except StillroomError as error:
                    problems.append(f"line {block.line}: {error}")
                    yield Skip("malformed" if isinstance(error, _Damaged) else "bad_date")
    except UnicodeDecodeError:
        problems = ["it is not UTF-8"]
    except OSError as error:
        problems = [error.strerror or "unreadable"]
    if problems:
        raise StillroomError(_first_of(problems, "in this file"))


@dataclass
class _Page:
    root: Path
    file: Path
    front_matter: list[str]
    is_one_note: bool

    @cached_property
    def fields(self) -> dict[str, str]:
        """An exported entry has no need of them."""
        return blocks.fields_of(self.front_matter)

    def items(self, block: Block) -> Iterator[Item]:
        if block.data is None:
            if written := self._written(block):
                yield written
        elif block.is_private:
            yield PRIVATE
        else:
            yield from self._exported(block, block.data)

    def _exported(self, block: Block, data: dict[str, Any]) -> Iterator[Item]:
        shown = "\n".join(block.lines)
        text = shown if shown.isascii() else notation.unshown(shown)
        is_row = data.get("type") in rows.IN_THE_TREE
        try:
            if is_row:
                # Code that a person wrote just above the comment.
                if text.strip():
                    yield self._note(text, block)
                yield rows.read(data)
                return
            entry = SavedEntry.model_validate(data | {"drawers": _parts(text, data.get("parts"))})
        except ValueError:
            if is_row or not (data or text.strip()):
                raise _Damaged("the export's comment is damaged; fix or delete it") from None
            # Its particulars are damaged, but the words need not be lost.
            if text.strip():
                yield self._note(text, block)
            return
        if text.strip():
            yield (item := entry.or_as_edited(str(self.file), block.line))
            edits = self.is_one_note and validity.edits(self.front_matter, data.get(validity.AS_EXPORTED))
            if edits and validity.has_ended(edits):
                yield Ending(entry)
                if isinstance(item, Note):
                    yield replace(item, has_ended=True)

    def _written(self, block: Block) -> Item | None:
        text = "\n".join(block.lines)
        if block.is_bullet:
            first, _, rest = text.partition("\n")
            text = f"{first}\n{textwrap.dedent(rest)}"
        # The headings are part of the note: they find it, and tell it from the same words under others.
        titles = "\n".join(title for title in block.titles if not self._only_names_the_file(title))
        is_headed = bool(titles and text.strip())
        if not (text := f"{titles}\n\n{text.strip()}".strip()):
            return None
        return PRIVATE if text == _HIDDEN else self._note(text, block, is_headed=is_headed)

    def _only_names_the_file(self, title: str) -> bool:
        name = self.file.name.lower()
        return name == f"{title.lower()}.md" and (name in tree.HALL_FILES or name in names.ROOT_FILES)

    def _note(self, text: str, block: Block, *, is_headed: bool = False) -> Note:
        wing, room = self._place
        return Note(
            text,
            wing,
            room,
            self._date(block),
            str(self.file),
            block.line,
            self._has_ended(),
            is_partly_private=block.data is None and _HIDDEN in text,
            is_headed=is_headed,
            is_wing_typed=self._is_wing_typed,
        )

    @cached_property
    def _is_wing_typed(self) -> bool:
        """An export may hold two wings whose names are alike."""
        closet = self.root / names.wing_path(self._place[0]) / names.CLOSET
        return not ((self.root / MARKER).is_file() and closet.is_file())

    def _has_ended(self) -> bool:
        # An export's fields are about its own entry, and not about what a person adds to the file.
        return "drawer_id" not in self.fields and validity.has_ended(self.fields)

    @cached_property
    def _place(self) -> tuple[str, str]:
        top, *below = self.file.relative_to(self.root).parts[:-1] or [""]
        if top == "wings" and below:
            wing, *inner = below
            rooms = [name for name in inner if name.lower() not in ("rooms", "halls", "drawers")]
            wing = _true_name(self.root / top / wing, "wing")
            room = _true_name(self.root.joinpath(top, below[0], rooms[0]), "room") if rooms else "notes"
        else:
            wing = wings.GENERAL
            room = "notes" if top.lower() in ("wings", "drawers") else top or self.file.stem.lower()
        return self.fields.get("wing", wing), self.fields.get("room", room)

    def _date(self, block: Block) -> float:
        """The nearest date counts: the item's own, a heading's, the file's, and last when it was saved."""
        if block.lines and not self.is_one_note and (own := written_dates.labelling(block.lines[0])):
            return own
        for _, heading in sorted(block.headings.items(), reverse=True):
            if headed := written_dates.within(heading):
                return headed
        in_name = written_dates.labelling(self.file.stem)
        if written := next((self.fields[key] for key in DATE_FIELDS if key in self.fields), None):
            try:
                return written_dates.of_field(written)
            except StillroomError:
                if not in_name:
                    raise
        return in_name or self.file.stat().st_mtime


def _true_name(folder: Path, key: str) -> str:
    """A folder that an export had to rename has the name in its closet."""
    with suppress(OSError, UnicodeDecodeError), (folder / names.CLOSET).open(encoding="utf-8-sig") as closet:
        name = blocks.fields_of(blocks.front_matter(enumerate(closet))[0]).get(key, "")
        if names.folder(name) == folder.name:
            return name
    return folder.name


def _parts(text: str, sizes: Any) -> dict[Any, str]:
    is_sound = isinstance(sizes, dict) and all(isinstance(size, int) and size > 0 for size in sizes.values())
    if not is_sound or sum(sizes.values()) != len(text):
        return dict(enumerate(passages.split(text))) if sizes else {0: text}
    parts, start = {}, 0
    for part, size in sizes.items():
        parts[part], start = text[start : start + size], start + size
    return parts
