"""The pass that records which claims were replaced, and which are in conflict."""

import sqlite3

from stillroom_palace.knowledge.curation import waiting
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.history import History, Said, conflict_id
from stillroom_palace.palace import Palace
from stillroom_palace.store.database import read_meta, write_meta
from stillroom_palace.store.filing import Filing
from stillroom_palace.store.queries import decided

_RULES, _VERSION = "supersession_rules", "1"
# This many are replayed in a few hundredths of a second.
QUICK_CLAIMS = 300


def catch_up(palace: Palace) -> bool:
    """Weigh one wing whose claims have changed. Return whether there may be more."""
    with palace.database.reading() as db:
        is_current = read_meta(db, _RULES) == _VERSION
        row = db.execute("SELECT wing FROM unweighed ORDER BY id DESC LIMIT 1").fetchone()
    if not is_current:
        with palace.database.writing() as db:
            db.execute("INSERT INTO unweighed (wing) SELECT DISTINCT wing FROM claims")
            write_meta(db, _RULES, _VERSION)
    elif row:
        weigh(palace, row["wing"])
    return not is_current or row is not None


def weigh_if_quick(palace: Palace, wing: str) -> None:
    """A replay cannot be cut short, so a caller who must not wait leaves a large wing to the background."""
    with palace.database.reading() as db:
        beyond = db.execute(
            "SELECT 1 FROM claims WHERE wing = ? LIMIT 1 OFFSET ?", (wing, QUICK_CLAIMS)
        ).fetchone()
    if beyond is None:
        weigh(palace, wing)


def weigh(palace: Palace, wing: str) -> None:
    """Replay all of a wing's claims, so that the order in which they arrived cannot matter."""
    with palace.database.reading() as db:
        if (change := _last_change(db, wing)) is None:
            return
        rows = decided.claims(db, wing, everywhere.WING)
        settled = db.execute("SELECT conflict_id, kept FROM settlements").fetchall()
    history = History({row["conflict_id"]: row["kept"] for row in settled})
    history.replay(
        Said(row[0], row[1], row[2], row[3], row[4], row[5], Claim.unpacked(row[6])) for row in rows
    )
    with palace.filing() as filing:
        # The replay held no lock. If the claims have changed meanwhile, the wing stays due.
        if _last_change(filing.db, wing) == change:
            _record(filing, wing, history)
            filing.db.execute("DELETE FROM unweighed WHERE wing = ?", (wing,))


def _last_change(db: sqlite3.Connection, wing: str) -> int | None:
    change: int | None = db.execute("SELECT max(id) FROM unweighed WHERE wing = ?", (wing,)).fetchone()[0]
    return change


def _record(filing: Filing, wing: str, history: History) -> None:
    db = filing.db
    before = decided.supersessions(db, wing)
    after = {(said.drawer, said.start, successor.drawer) for said, successor in history.successors.items()}
    db.executemany(
        "DELETE FROM supersessions WHERE drawer = ? AND start = ? AND successor = ?", before - after
    )
    db.executemany("INSERT OR REPLACE INTO supersessions VALUES (?, ?, ?)", after - before)
    for drawer, _, successor in before ^ after:
        filing.touched.update((drawer, successor))
        copies = db.execute("SELECT drawer FROM likenesses WHERE other = ?", (drawer,)).fetchall()
        waiting.revise(db, [copy for (copy,) in copies])
    db.execute("DELETE FROM conflicts WHERE wing = ?", (wing,))
    disputed = [pair for pair in history.conflicts if not any(_is_withdrawn(db, said) for said in pair)]
    db.executemany(
        "INSERT OR REPLACE INTO conflicts VALUES (?, ?, ?, ?, ?, ?)",
        [(conflict_id(a, b), wing, a.drawer, a.start, b.drawer, b.start) for a, b in disputed],
    )


def _is_withdrawn(db: sqlite3.Connection, said: Said) -> bool:
    query = "SELECT 1 FROM withdrawn WHERE drawer = ?1 AND start <= ?2 AND end > ?2"
    return db.execute(query, (said.drawer, said.start)).fetchone() is not None
