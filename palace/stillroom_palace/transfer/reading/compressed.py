"""Reading JSON Lines that were compressed with Zstandard, as a stream."""

import io
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading import jsonl, turns
from stillroom_palace.transfer.reading.base import LARGEST_FILE, PENDING

SUFFIX = ".zst"
_LIBRARY = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"


def is_jsonl(path: Path) -> bool:
    return path.name.endswith(f".jsonl{SUFFIX}")


def rows(path: Path, cursor: Cursor) -> Iterator[jsonl.Row | Skip]:
    """Read from the start. The cursor's offset only shows progress, in bytes of the file."""
    zstd = import_module(_LIBRARY)
    try:
        with path.open("rb") as packed, zstd.open(packed) as file:
            for row in jsonl.rows_in(io.BufferedReader(_Limited(file)), cursor):
                cursor.offset = packed.tell()
                # Nobody will finish its last line.
                yield turns.MALFORMED if row is PENDING else row
    except (zstd.ZstdError, EOFError):
        raise StillroomError(f"its compression is damaged or cut short after line {cursor.line}") from None


class _Limited(io.RawIOBase):
    """A small file can unpack to any size, and do so without ever ending a row."""

    def __init__(self, unpacked: io.BufferedIOBase) -> None:
        self._unpacked = unpacked

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._unpacked.tell()

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto1(buffer)
        if self.tell() > LARGEST_FILE:
            raise StillroomError(f"it unpacks to more than the limit of {LARGEST_FILE // 10**9} GB")
        return count
