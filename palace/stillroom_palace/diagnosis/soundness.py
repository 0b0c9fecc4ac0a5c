"""Comparing the indexes with the record, and making them again."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress

from stillroom_palace.index.embedding import Embedder
from stillroom_palace.knowledge import derived
from stillroom_palace.model import terms
from stillroom_palace.model.entries import Content
from stillroom_palace.palace import Palace
from stillroom_palace.store import keywords, wings
from stillroom_palace.store.database import read_meta
from stillroom_palace.store.filing import Filed
from stillroom_palace.transfer.reading.base import Record

_SAMPLE = 200
_MISSHAPEN = "length(vector) != (SELECT length(value) / 2 FROM meta WHERE key = 'embedding_probe')"
_WITHOUT_ITS_VECTOR = f"""
    SELECT drawer FROM embeddings
    WHERE vector IS NOT NULL AND vector NOT IN (SELECT id FROM vectors WHERE NOT coalesce({_MISSHAPEN}, 0))
"""


def keyword_fault(path: str) -> str | None:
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


def vector_counts(palace: Palace) -> tuple[int, int]:
    """Return how many vectors are stored, and how many drawers have lost theirs."""
    with palace.database.reading() as db:
        (stored,) = db.execute("SELECT count(*) FROM vectors").fetchone()
        return stored, len(db.execute(_WITHOUT_ITS_VECTOR).fetchall())


def rebuild(palace: Palace, embedder: Embedder | None = None) -> None:
    """Make the keyword index again, and leave the rest as work for the chores, none of which may be mid-step.

    Each step is atomic and leaves a palace that heals itself, so the process may die at any point.
    With an embedder, the vectors go as well.
    """
    palace.index.discard()
    with palace.database.writing() as db:
        keywords.rebuild(db)
    with palace.filing() as filing:
        lost = [drawer for (drawer,) in filing.db.execute(_WITHOUT_ITS_VECTOR)]
        filing.db.executemany("UPDATE embeddings SET vector = NULL WHERE drawer = ?", zip(lost))
        filing.db.execute(f"DELETE FROM vectors WHERE {_MISSHAPEN}")
        filing.touched.update(lost)
    if embedder:
        with palace.database.writing() as db:
            name = read_meta(db, "embedding_model") or ""
            # Vectors of an unknown model are dropped.
            db.execute("DELETE FROM meta WHERE key = 'embedding_probe'")
        palace.use_model(name, embedder)
    derived.start_again(palace)


class _Undo(Exception):
    pass


def files_and_finds(palace: Palace, records: Iterable[Record]) -> bool:
    """File records, look them up by keyword, and roll back: not even a crash can leave them behind."""
    found: list[bool] = []
    with suppress(_Undo), palace.filing() as filing:
        for record in records:
            for content in record.contents:
                filed = isinstance(content, Content) and filing.file(content, record.origin, wings.GENERAL)
                found.append(isinstance(filed, Filed) and _is_found(filing.db, filed))
        raise _Undo
    # A rollback never reaches the disk, so one commit shows that the palace takes writes.
    with palace.database.writing() as db:
        db.execute("INSERT OR REPLACE INTO meta VALUES ('trial', '')")
        db.execute("DELETE FROM meta WHERE key = 'trial'")
    return bool(found) and all(found)


def _is_found(db: sqlite3.Connection, filed: Filed) -> bool:
    (drawer,) = db.execute("SELECT id FROM drawers WHERE drawer_id = ?", (filed.drawer_id,)).fetchone()
    return all(drawer in keywords.holders(db, term) for term in terms.terms(filed.text))
