"""How drawers stand with the user: their use, ratings and pins, and the pass that takes stock of them."""

import sqlite3
from collections.abc import Mapping

import numpy as np

from stillroom_events.operations.upkeep import Decayed, Rating, Standing
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search.decay import DAY_S, freshness
from stillroom_palace.store import drawers
from stillroom_palace.store.queries import record

FRESH, FADED = 0.5, 0.1
LAPSE_DAYS = 180
# Uses this close together are one, which also makes a repeated call harmless.
_ONE_USE_S = 3600
_LAPSE_ROWS = 500
_RATINGS = {"useful": 1, "not-useful": -1, "clear": 0}


def record_uses(palace: Palace, uses: Mapping[str, float]) -> None:
    """Store when each of these drawer ids was used. Some may have been forgotten since."""
    with palace.filing() as filing:
        for drawer_id, moment in uses.items():
            if drawer := record.number_of(filing.db, drawer_id):
                _use(filing.db, drawer, moment)
                filing.touched.add(drawer)


def rate(palace: Palace, drawer_id: str, rating: Rating, now: float) -> Standing:
    with palace.filing() as filing:
        drawer = _with_a_row(filing.db, drawer_id)
        filing.db.execute("UPDATE standing SET rating = ? WHERE drawer = ?", (_RATINGS[rating], drawer))
        if rating == "useful":
            _use(filing.db, drawer, now)
        elif rating == "not-useful":
            # It was opened or surfaced only to be found wanting.
            filing.db.execute("UPDATE standing SET used_at = 0, uses = 0 WHERE drawer = ?", (drawer,))
        filing.touched.add(drawer)
        return _standing(filing.db, drawer)


def pin(palace: Palace, drawer_id: str, *, pinned: bool) -> Standing:
    with palace.filing() as filing:
        drawer = _with_a_row(filing.db, drawer_id)
        filing.db.execute("UPDATE standing SET pinned = ? WHERE drawer = ?", (pinned, drawer))
        filing.touched.add(drawer)
        return _standing(filing.db, drawer)


def take_stock(palace: Palace, now: float) -> Decayed:
    """The decay pass. Fading itself needs nothing stored, so this only lets use counts lapse."""
    lapsed = 0
    while count := _lapse(palace, now):
        lapsed += count
    columns = palace.catalog.columns
    size = len(columns.chars)
    used_at, pinned, is_decision = np.zeros(size), np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    with palace.database.reading() as db:
        for row in db.execute("SELECT * FROM standing WHERE drawer < ?", (size,)):
            used_at[row["drawer"]], pinned[row["drawer"]] = row["used_at"], row["pinned"]
        decided = (
            "SELECT drawer FROM appraisals WHERE category IN ('decision', 'architecture') AND drawer < ?"
        )
        is_decision[[drawer for (drawer,) in db.execute(decided, (size,))]] = True
    exists = columns.chars > 0
    levels = freshness(columns.kind, is_decision, columns.authored_at, used_at, pinned, now)[exists & ~pinned]
    fresh, faded = int((levels >= FRESH).sum()), int((levels < FADED).sum())
    return Decayed(
        fresh=fresh,
        fading=len(levels) - fresh - faded,
        faded=faded,
        pinned=int((exists & pinned).sum()),
        uses_lapsed=lapsed,
    )


def _lapse(palace: Palace, now: float) -> int:
    query = """
        UPDATE standing SET uses = 0
        WHERE drawer IN (SELECT drawer FROM standing WHERE uses AND NOT pinned AND used_at < ? LIMIT ?)
        RETURNING drawer
    """
    with palace.filing() as filing:
        rows = filing.db.execute(query, (now - LAPSE_DAYS * DAY_S, _LAPSE_ROWS)).fetchall()
        filing.touched.update(row["drawer"] for row in rows)
    return len(rows)


def _use(db: sqlite3.Connection, drawer: int, moment: float) -> None:
    # Being surfaced again must not revive what the user turned down.
    db.execute(
        "INSERT INTO standing (drawer, used_at, uses) VALUES (:drawer, :at, 1) ON CONFLICT DO UPDATE"
        " SET uses = uses + (:at - used_at > :apart), used_at = max(used_at, :at) WHERE rating >= 0",
        {"drawer": drawer, "at": moment, "apart": _ONE_USE_S},
    )


def _with_a_row(db: sqlite3.Connection, drawer_id: str) -> int:
    drawer: int = drawers.by_id(db, drawer_id)["id"]
    db.execute("INSERT OR IGNORE INTO standing (drawer) VALUES (?)", (drawer,))
    return drawer


def _standing(db: sqlite3.Connection, drawer: int) -> Standing:
    row = db.execute("SELECT * FROM standing WHERE drawer = ?", (drawer,)).fetchone()
    return Standing(
        drawer_id=record.drawer(db, drawer)["drawer_id"],
        rating="useful" if row["rating"] > 0 else "not-useful" if row["rating"] else None,
        pinned=row["pinned"],
        uses=row["uses"],
        used_at=drawers.iso(row["used_at"]) if row["used_at"] else None,
    )
