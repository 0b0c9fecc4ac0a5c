"""Reading back a JSON Lines export."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from stillroom_events.errors import StillroomError
from stillroom_events.operations.base import first_problem
from stillroom_palace.model.entries import Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.store.tables import uses as tables
from stillroom_palace.transfer.jsonl import rows
from stillroom_palace.transfer.jsonl.folder import MARKER
from stillroom_palace.transfer.jsonl.saved import VERSION, SavedEntry
from stillroom_palace.transfer.reading import jsonl
from stillroom_palace.transfer.reading.base import PENDING, Item, RewrittenSource, stamp_of

FILE, HEADER = "palace.jsonl", "stillroom-export"


class JsonlExport(RewrittenSource):
    name = "jsonl-export"

    def recognises(self, path: Path) -> bool:
        if path.is_dir():
            return (path / MARKER).is_file() and (path / FILE).is_file()
        return any(row.get("type") == HEADER for row in jsonl.first_rows(path, 1))

    def stamp(self, path: Path) -> str:
        return stamp_of([_file(path)])

    def read(self, path: Path, cursor: Cursor) -> Generator[Item]:
        return items(_file(path), cursor)


def items(path: Path, cursor: Cursor) -> Generator[Item]:
    """Yield all that can be read, and then name the first line that could not."""
    problem, is_whole = None, False
    for row in jsonl.rows(path, cursor):
        if isinstance(row, Skip):
            problem = problem or f"line {cursor.line + (row is PENDING)} is not a JSON object"
            yield Skip("malformed")
        elif row.get("type") == HEADER:
            if str(row.get("version")) != str(VERSION):
                raise StillroomError(f"only version {VERSION} of the export can be read; upgrade Stillroom")
        elif row.get("type") == "end":
            is_whole = True
        elif row.get("type") not in ("entry", *tables.exports()):
            problem = problem or f"line {cursor.line} has an unknown `type`"
            yield Skip("malformed")
        else:
            try:
                yield _item(row, str(path), cursor.line)
            except ValidationError as error:
                problem = problem or f"line {cursor.line} has a bad {first_problem(error)}"
                yield Skip("malformed")
    if problem or not is_whole:
        raise StillroomError(f"{problem or 'the export is cut short'}; the rest was read")


def _item(row: dict[str, Any], path: str, line: int) -> Item:
    if row.get("type") == "entry":
        listed = _Listed.model_validate(row).drawers
        drawers = {drawer.part: drawer.text for drawer in listed}
        return SavedEntry.model_validate(row | {"drawers": drawers}).or_as_edited(path, line)
    return rows.read(row)


class _Drawer(BaseModel):
    part: int
    text: Any


class _Listed(BaseModel):
    drawers: list[_Drawer]


def _file(path: Path) -> Path:
    return path / FILE if path.is_dir() else path
