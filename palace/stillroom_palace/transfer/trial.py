"""Filing records on trial, to show that the palace can take them."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from stillroom_palace.model import terms
from stillroom_palace.model.entries import Content
from stillroom_palace.palace import Palace
from stillroom_palace.store import keywords, wings
from stillroom_palace.store.database import delete_meta, write_meta
from stillroom_palace.store.filing import Filed
from stillroom_palace.store.queries.record import number_of
from stillroom_palace.transfer.reading.base import Record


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
