"""Comparing the indexes with the record, and making them again."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from stillroom_palace.index.embedding import Embedder
from stillroom_palace.knowledge import derived
from stillroom_palace.model import terms
from stillroom_palace.model.entries import Content
from stillroom_palace.palace import Palace
from stillroom_palace.store import keywords, vectors, wings
from stillroom_palace.store.database import delete_meta, read_meta, write_meta
from stillroom_palace.store.filing import Filed
from stillroom_palace.store.queries.record import number_of
from stillroom_palace.transfer.reading.base import Record


def vector_counts(palace: Palace) -> tuple[int, int]:
    """Return how many vectors are stored, and how many drawers have lost theirs."""
    with palace.database.reading() as db:
        return vectors.count(db), len(vectors.lost(db))


def rebuild(palace: Palace, embedder: Embedder | None = None) -> None:
    """Make the keyword index again, and leave the rest as work for the chores, none of which may be mid-step.

    Each step is atomic and leaves a palace that heals itself, so the process may die at any point.
    With an embedder, the vectors go as well.
    """
    palace.index.discard()
    with palace.database.writing() as db:
        keywords.rebuild(db)
    with palace.filing() as filing:
        filing.touched.update(vectors.requeue_lost(filing.db))
    if embedder:
        with palace.database.writing() as db:
            name = read_meta(db, "embedding_model") or ""
            # Vectors of an unknown model are dropped.
            delete_meta(db, "embedding_probe")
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
        write_meta(db, "trial", "")
        delete_meta(db, "trial")
    return bool(found) and all(found)


def _is_found(db: sqlite3.Connection, filed: Filed) -> bool:
    drawer = number_of(db, filed.drawer_id)
    return all(drawer in keywords.holders(db, term) for term in terms.terms(filed.text))
