"""The keyword index: which drawers hold a term."""

import sqlite3
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.model import terms
from stillroom_palace.store.database import read_meta, write_meta

_SAMPLE = 200


def add(db: sqlite3.Connection, drawer: int, text: str, spaced: str = "") -> None:
    """`spaced` is the text's terms, if they are at hand."""
    db.execute("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", (drawer, spaced or terms.spaced(text)))


def remove(db: sqlite3.Connection, drawer: int, text: str) -> None:
    # The index holds no copy of the text, so it must be told which terms to take out.
    # Each is named once, as earlier releases added it: FTS5 takes a negative total of terms for damage.
    db.execute(
        "INSERT INTO keywords (keywords, rowid, terms) VALUES ('delete', ?, ?)",
        (drawer, " ".join(terms.terms(text))),
    )


def holders(db: sqlite3.Connection, *wanted: str) -> NDArray[np.int64]:
    """Return the drawers that hold all these terms, in one row: fetching each would be a hundred times slower."""
    query = "SELECT group_concat(rowid) FROM keywords WHERE keywords MATCH ?"
    (joined,) = db.execute(query, (" ".join(f'"{term}"' for term in wanted) or '""',)).fetchone()
    return np.fromstring(joined or "", dtype=np.int64, sep=",")


def rebuild(db: sqlite3.Connection) -> None:
    db.execute("INSERT INTO keywords (keywords) VALUES ('delete-all')")
    for drawer, text in db.execute("SELECT id, text FROM drawers"):
        add(db, drawer, text)
    write_meta(db, "terms", terms.IDENTITY)


def keep_current(db: sqlite3.Connection) -> None:
    if read_meta(db, "terms") != terms.IDENTITY:
        rebuild(db)


def fault(path: str) -> str | None:
    """Check that the index names exactly the drawers there are, and holds every term of a sample of them."""
    # A connection of its own, because the palace's readers may not create even a temporary table.
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        try:
            db.execute("CREATE VIRTUAL TABLE temp.postings USING fts5vocab (main, keywords, instance)")
            db.execute("BEGIN")
            indexed = {drawer for (drawer,) in db.execute("SELECT DISTINCT doc FROM postings")}
            stored = {drawer for (drawer,) in db.execute("SELECT id FROM drawers")}
            sample = sorted(stored)[:: -(len(stored) // _SAMPLE + 1)]
            missing = sum(not _is_indexed(db, drawer) for drawer in (stored - indexed).union(sample))
        except sqlite3.DatabaseError as error:
            return f"it cannot be read ({error})"
    if missing:
        return f"it misses {missing:,} of {len(stored):,} drawers"
    return f"it names {len(gone):,} drawers that are gone" if (gone := indexed - stored) else None


def _is_indexed(db: sqlite3.Connection, drawer: int) -> bool:
    (text,) = db.execute("SELECT text FROM drawers WHERE id = ?", (drawer,)).fetchone()
    wanted = " ".join(f'"{term}"' for term in terms.terms(text))
    query = "SELECT 1 FROM keywords WHERE keywords MATCH ? AND rowid = ?"
    return not wanted or db.execute(query, (wanted, drawer)).fetchone() is not None
