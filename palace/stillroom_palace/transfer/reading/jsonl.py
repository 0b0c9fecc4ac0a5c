"""Reading JSON Lines incrementally, while another process may be appending."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import IO, Any

from pydantic_core import from_json

from stillroom_palace.model.entries import Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading.base import PENDING

LONGEST_LINE = 64_000_000
OPENING_ROWS = 50
LAST_MOMENT = datetime(9000, 1, 1, tzinfo=UTC).timestamp()

_BUFFER_BYTES = 1 << 16

Row = dict[str, Any]
_DECODER = json.JSONDecoder(strict=False)


def rows(path: Path, cursor: Cursor) -> Iterator[Row | Skip]:
    with path.open("rb", _BUFFER_BYTES) as file:
        file.seek(cursor.offset)
        yield from rows_in(file, cursor)


def rows_in(file: IO[bytes], cursor: Cursor) -> Iterator[Row | Skip]:
    # Counted, since to ask the file is a system call for each line.
    offset = file.tell()
    while line := file.readline(LONGEST_LINE):
        offset += len(line)
        too_long = len(line) == LONGEST_LINE and not line.endswith(b"\n")
        while too_long and line and not line.endswith(b"\n"):
            offset += len(line := file.readline(1 << 20))
        row = Skip("too_long") if too_long else _parse(line)
        if not line.endswith(b"\n") and not isinstance(row, dict):
            if row:
                yield PENDING
            return
        # A line that was taken before its newline arrived is not counted again.
        cursor.line += not cursor.state.pop("unterminated", False)
        cursor.offset = offset
        if not line.endswith(b"\n"):
            cursor.state["unterminated"] = True
        if row is not None:
            yield row


def first_rows(path: Path, count: int = OPENING_ROWS) -> Iterator[Row]:
    """Yield the opening rows, or none if this is no `.jsonl` file."""
    if path.suffix.lower() == ".jsonl" and path.is_file():
        yield from (row for row in islice(rows(path, Cursor()), count) if not isinstance(row, Skip))


def _parse(line: bytes) -> Row | Skip | None:
    """Return None for a blank line."""
    try:
        row = from_json(line, cache_strings="keys")
    except ValueError:
        # Slower, but it bears with bad bytes, control characters and half surrogate pairs.
        if not (text := line.decode(errors="replace").removeprefix("\ufeff")).strip():
            return None
        try:
            row = _DECODER.decode(text)
        except (ValueError, RecursionError):
            return Skip("malformed")
    return row if isinstance(row, dict) else Skip("malformed")


def text_field(row: object, key: str) -> str:
    value = row.get(key) if isinstance(row, dict) else None
    return value if isinstance(value, str) else ""


def moment(value: object) -> float | None:
    """Read an ISO time as Unix time. Hosts write UTC, so one without a zone is taken as that."""
    try:
        parsed = datetime.fromisoformat(str(value).strip().upper())
    except ValueError:
        return None
    seconds = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    return seconds if 0 <= seconds < LAST_MOMENT else None
