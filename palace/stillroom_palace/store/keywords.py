"""The keyword index: which drawers hold a term."""

import sqlite3

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.model import terms
from stillroom_palace.store.database import read_meta, write_meta


def add(db: sqlite3.Connection, drawer: int, text: str) -> None:
    db.execute("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", (drawer, " ".join(terms.terms(text))))


def remove(db: sqlite3.Connection, drawer: int, text: str) -> None:
    # The index holds no copy of the text, so it must be told which terms to take out.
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
