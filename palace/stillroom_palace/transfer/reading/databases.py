"""Reading a host's SQLite file, which the host may be writing."""

import sqlite3
from collections.abc import Iterator, Set
from contextlib import closing, contextmanager
from pathlib import Path

from stillroom_events.errors import StillroomError

_SQLITE = b"SQLite format 3\0"


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def has_tables(path: Path, *layouts: Set[str], if_unreadable: bool) -> bool:
    """Tell whether this is a database with all the tables of one of the layouts.

    An unreadable one is worth claiming if its name or place gives it away, since reading it will name the fault.
    """
    if not is_database(path):
        return False
    try:
        with opened(path, "a database") as db:
            found = tables(db)
        return any(layout <= found for layout in layouts)
    except StillroomError:
        return if_unreadable


def tables(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


@contextmanager
def opened(path: Path, what: str) -> Iterator[sqlite3.Connection]:
    """A file that is locked, damaged or laid out otherwise raises StillroomError."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda stored: stored.decode(errors="replace")
            yield db
    except sqlite3.Error as error:
        raise StillroomError(f"cannot read it as {what}: {error}") from None
