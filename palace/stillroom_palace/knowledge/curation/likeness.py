"""The pass that finds duplicates and related drawers, from the vectors that are stored."""

import sqlite3
import time

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.catalog import Columns
from stillroom_palace.knowledge.curation import appraisal
from stillroom_palace.palace import Palace
from stillroom_palace.store.database import read_meta, write_meta
from stillroom_palace.store.queries import record

DUPLICATES, RELATED_TO = "duplicates", "related_to"
_DUPLICATE_FROM, _RELATED_FROM = 0.95, 0.85
# A drawer is compared with this many of its wing on each side in time, and with its exact copies at any distance.
WINDOW = 1000
_LINKS = 3
_LATER_LINKS = 20
_BATCH, _SLICE_S = 100, 0.05
_RULES, _VERSION = "likeness_rules", 1
_READY = """
    SELECT u.drawer, v.vector FROM uncompared u CROSS JOIN embeddings m ON m.drawer = u.drawer
    CROSS JOIN vectors v ON v.id = m.vector ORDER BY u.drawer DESC LIMIT ?
"""
_TRIM = """
    DELETE FROM likenesses WHERE drawer = :id AND other NOT IN
    (SELECT other FROM likenesses WHERE drawer = :id ORDER BY cosine DESC, other LIMIT :most)
"""

Link = tuple[int, int, float]


def catch_up(palace: Palace) -> bool:
    """Compare a batch of curated drawers that have vectors. Return whether there may be more."""
    with palace.database.reading() as db:
        rules = f"{_VERSION}/{(read_meta(db, 'embedding_probe') or '')[:32]}"
        is_current = read_meta(db, _RULES) == rules
        rows = db.execute(_READY, (_BATCH,)).fetchall()
    if not is_current:
        _start_again(palace, rules)
        return True
    if not rows:
        return False
    # Under the lock, the catalog and the database agree on which drawers have vectors.
    with palace.database.write_lock:
        columns = palace.catalog.columns
        embedded = np.flatnonzero((columns.vector > 0) & (columns.chars > 0))
        known = columns.select(embedded)
    with palace.database.reading() as db:
        palace.matrix.catch_up(db)
    order = np.lexsort((known.authored_at, known.wing))
    embedded, known = embedded[order], known.select(order)
    compared, links, deadline = [], [], time.monotonic() + _SLICE_S
    for row in rows:
        compared.append(row["drawer"])
        links += _links(palace, row, embedded, known)
        if time.monotonic() > deadline:
            break
    _record(palace, compared, links)
    return True


def _start_again(palace: Palace, rules: str) -> None:
    with palace.database.writing() as db:
        copies = "SELECT drawer, '' FROM likenesses WHERE predicate = ?"
        db.execute(f"INSERT OR REPLACE INTO uncurated {copies}", (DUPLICATES,))
        db.execute("DELETE FROM likenesses")
        db.execute(
            "INSERT OR IGNORE INTO uncompared SELECT drawer FROM embeddings JOIN appraisals USING (drawer)"
        )
        write_meta(db, _RULES, rules)


def _links(palace: Palace, row: sqlite3.Row, drawers: NDArray[np.intp], known: Columns) -> list[Link]:
    """Return (later, earlier, cosine) for a drawer. `drawers` are in order of wing, then of time."""
    if not len(places := np.flatnonzero(drawers == row["drawer"])):
        return []
    place = int(places[0])
    first, last = np.searchsorted(known.wing, [known.wing[place], known.wing[place] + 1])
    copies = first + np.flatnonzero(known.vector[first:last] == known.vector[place])
    near = np.union1d(
        np.arange(max(first, place - WINDOW), min(last, place + WINDOW + 1)), copies[:_LATER_LINKS]
    )
    cosines = palace.matrix.cosines(known.vector[near], np.frombuffer(row["vector"], np.float32))
    links: list[Link] = []
    # Later ones too, because they may have been compared before this one had its vector.
    for side, most in ((near < place, _LINKS), (near > place, _LATER_LINKS)):
        alike = np.flatnonzero(side & (cosines >= _RELATED_FROM))
        for n in alike[np.argsort(-cosines[alike], kind="stable")[:most]]:
            earlier, later = sorted((place, near[n]))
            links.append((int(drawers[later]), int(drawers[earlier]), min(round(float(cosines[n]), 3), 1.0)))
    return links


def _record(palace: Palace, compared: list[int], links: list[Link]) -> None:
    insert = "INSERT OR IGNORE INTO likenesses VALUES (?, ?, ?, ?)"
    with palace.filing() as filing:
        db, copies = filing.db, set()
        for later, earlier, cosine in links:
            # "The timeout is 60s" is as close as can be to "the timeout is 30s", and is no copy of it.
            is_copy = cosine >= _DUPLICATE_FROM and _claims(db, later) == _claims(db, earlier)
            if record.exists(db, later) and record.exists(db, earlier):
                db.execute(insert, (later, earlier, DUPLICATES if is_copy else RELATED_TO, cosine))
            if is_copy and db.execute("SELECT 1 FROM appraisals WHERE drawer = ?", (later,)).fetchone():
                copies.add(later)
        db.executemany(_TRIM, [{"id": later, "most": _LINKS} for later in {link[0] for link in links}])
        appraisal.record(filing, copies)
        db.executemany("DELETE FROM uncompared WHERE drawer = ?", [(drawer,) for drawer in compared])


def _claims(db: sqlite3.Connection, drawer: int) -> set[str]:
    return {claim for (claim,) in db.execute("SELECT claim FROM claims WHERE drawer = ?", (drawer,))}
