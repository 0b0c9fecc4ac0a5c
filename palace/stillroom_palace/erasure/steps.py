"""An erasure's steps in the store. Each can be run again, which is how one that was cut off is finished."""

import json
import sqlite3
import time
from collections.abc import Callable
from itertools import count

from stillroom_events.errors import StillroomError
from stillroom_palace.erasure import records, removal, traces
from stillroom_palace.erasure.order import Order
from stillroom_palace.erasure.selection import Selection
from stillroom_palace.model import terms
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search import spans
from stillroom_palace.store import erasing, forgotten_lines, slack, tombstones
from stillroom_palace.store.database import Database

Pause = Callable[[], None]

_SLICE_S = 0.1
_SLICE_ROWS = 1000
_MERGE_PAGES = 500
_READERS_S = 60.0
_UNUSED = "NOT EXISTS (SELECT 1 FROM embeddings WHERE vector = vectors.id)"


def begin(palace: Palace, order: Order, selection: Selection) -> None:
    """Commit to an erasure. From here on it will be finished, by this worker or the next."""
    order.sessions = sorted(selection.sessions)
    with palace.database.writing() as db:
        erasing.condemn(db, selection.entries)
        order.takes_lines = order.action == "forget" and not order.replayed and erasing.takes_lines(db)
        db.execute("INSERT OR REPLACE INTO erasure VALUES (1, ?)", (order.packed(),))
        traces.note_carried_out(db, order)
        for drawer_id in order.drawer_ids:
            tombstones.bury_name(db, "drawer", drawer_id)
        if order.session and order.ends_session:
            tombstones.bury_name(db, "session", order.session)
            traces.leave(db, order, "session", order.session)
            # Whatever the session has filed since it was looked through.
            erasing.condemn_session(db, order.session)


def unfinished(palace: Palace) -> tuple[bool, Order | None]:
    """Return whether an erasure is under way, and its order unless only the last step remains."""
    with palace.database.reading() as db:
        row = db.execute('SELECT "order" FROM erasure').fetchone()
    return row is not None, Order.unpacked(row[0]) if row and row[0] else None


def remove_text(palace: Palace, order: Order, pause: Pause) -> None:
    while _remove_some(palace, order):
        pause()
    if order.takes_lines:
        _spare_shared_lines(palace, pause)
    with palace.database.writing() as db:
        records.carry_out(db, order)
        palace.catalog.forget_empty_rooms()


def _remove_some(palace: Palace, order: Order) -> bool:
    with palace.filing() as filing:
        rows = filing.db.execute("SELECT * FROM condemned ORDER BY entry LIMIT ?", (_SLICE_ROWS,)).fetchall()
        deadline = time.monotonic() + _SLICE_S
        for row in rows:
            removal.carry_out(filing, order, row)
            filing.db.execute("DELETE FROM condemned WHERE entry = ?", (row["entry"],))
            if time.monotonic() > deadline:
                break
    return bool(rows)


def _spare_shared_lines(palace: Palace, pause: Pause) -> None:
    """A line that the palace still holds was not forgotten. It is boilerplate, or lives on in a later version."""
    last = 0
    while True:
        shared: set[bytes] = set()
        with palace.database.reading() as db:
            rows = erasing.from_files(db, last, _SLICE_ROWS)
            for _, stored, part, kind, wing, path in rows:
                for text in forgotten_lines.readings(stored, kind, part):
                    shared |= forgotten_lines.graves_in(db, text, forgotten_lines.Scopes.of(wing, path))
        if not rows:
            return
        last = rows[-1]["id"]
        with palace.database.writing() as db:
            for grave in shared:
                tombstones.lift(db, grave)
        pause()


def remove_vectors(palace: Palace, pause: Pause) -> bool:
    """Remove the vectors that no drawer uses, and return whether there were any."""
    with palace.database.reading() as db:
        unused = [vector for (vector,) in db.execute(f"SELECT id FROM vectors WHERE {_UNUSED}")]
    delete = f"DELETE FROM vectors WHERE id IN (SELECT value FROM json_each(?)) AND {_UNUSED} RETURNING id"
    for start in range(0, len(unused), _SLICE_ROWS):
        with palace.database.writing() as db:
            gone = db.execute(delete, (json.dumps(unused[start : start + _SLICE_ROWS]),)).fetchall()
        palace.matrix.blank([vector for (vector,) in gone])
        pause()
    return bool(unused)


def merge_keywords(palace: Palace, pause: Pause) -> None:
    """A deletion only adds a marker, which spells the term out again. Merging all segments drops both."""
    for step in count():
        with palace.database.writing() as db:
            before = db.total_changes
            # A negative size starts a merge of everything, and a positive one carries it on.
            pages = _MERGE_PAGES if step else -_MERGE_PAGES
            db.execute("INSERT INTO keywords (keywords, rank) VALUES ('merge', ?)", (pages,))
            if db.total_changes - before < 2:
                return
        pause()


def drop_order(palace: Palace) -> None:
    with palace.database.writing() as db:
        db.execute('UPDATE erasure SET "order" = NULL')


def rewrite_file(
    palace: Palace, drop_copies: Callable[[], object] = lambda: None, *, shrink: bool = False
) -> None:
    """End the erasure. SQLite zeroes what is deleted, but not the copies left where it once moved a row."""
    spans.of.cache_clear()
    terms.clear_caches()
    palace.scouts.dismiss()
    database = palace.database
    try:
        if shrink or database.is_sparse() or not _zero_slack(database):
            database.vacuum()
            _outwait_readers(database.empty_log)
    except (sqlite3.OperationalError, OSError) as error:
        raise StillroomError(
            f"the palace's file could not be rewritten ({error}); this will be retried"
        ) from None
    # While the erasure is still on record, so that a crash cannot leave an old snapshot.
    drop_copies()
    with palace.database.writing() as db:
        db.execute("DELETE FROM erasure")


def _zero_slack(database: Database) -> bool:
    try:
        _outwait_readers(database.zero_slack)
    except slack.UnknownLayout:
        return False
    return True


def _outwait_readers(attempt: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _READERS_S
    while not attempt():
        if time.monotonic() > deadline:
            raise StillroomError("a reader keeps the erased text in the palace's log; this will be retried")
        time.sleep(0.05)
