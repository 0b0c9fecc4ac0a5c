"""Reading a host's SQLite file, which the host may be writing."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from stillroom_events.errors import StillroomError

_SQLITE = b"SQLite format 3\0"


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


@contextmanager
def opened(path: Path, what: str) -> Iterator[sqlite3.Connection]:
    """A file that is locked, damaged or laid out otherwise raises StillroomError."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda stored: stored.decode(errors="replace")
            yield db
    except sqlite3.Error as error:
        raise StillroomError(f"cannot read it as {what}: {error}") from None
