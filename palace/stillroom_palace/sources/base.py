"""The contract between the palace and a reader of one format."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from stillroom_palace.entries import Content, Origin, Skip

# The record is still being written. It is counted, and read again next time.
PENDING = Skip("pending")


@dataclass
class Cursor:
    """A reader's place in a file. It can be saved after any record, and resumed from."""

    offset: int = 0
    line: int = 0
    state: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Record:
    origin: Origin
    contents: Sequence[Content | Skip]


class Source(Protocol):
    name: str

    def recognises(self, path: Path) -> bool: ...

    def read(self, path: Path, cursor: Cursor) -> Generator[Record | Skip]:
        """Yield one item for each record after the cursor, having first moved the cursor past it."""
        ...
