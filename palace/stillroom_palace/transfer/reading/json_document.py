"""Reading one part of a JSON document at a time, so that its size does not matter."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson

from stillroom_events.errors import StillroomError

_OPENING_BYTES = 65536


def opens_with(path: Path, *keys: str) -> bool:
    """Tell cheaply whether this is a `.json` file that names all the keys near its start."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
    return all(f'"{key}"'.encode() in opening for key in keys)


def values(path: Path, place: str) -> Generator[Any]:
    """Yield what is at a dotted place, where `item` stands for each element of a list."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        try:
            yield from ijson.items(SimpleNamespace(read=lambda size: file.read(size).encode()), place)
        except (ijson.JSONError, UnicodeError) as error:
            cause = str(error).partition("\n")[0]
            raise StillroomError(f"not valid JSON, or still being written ({cause})") from None


def value(path: Path, place: str) -> Any:
    """Return the first value at a place, or None if the document ends or breaks before one."""
    with closing(values(path, place)) as found:
        try:
            return next(found, None)
        except StillroomError:
            return None
