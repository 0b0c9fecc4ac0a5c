"""The pass that takes entries out of the future, where a wrong clock put them and they would stay the newest.

Their true time is unknown, so they go just before the latest session of their wing that has a sound one. It may
be today's clock that is wrong, so the stated time is kept, and given back if the clock jumps past it.
"""

import sqlite3
import time

from stillroom_palace.palace import Palace
from stillroom_palace.store.queries import dating

# Machines that share a palace may disagree by this much.
_SLACK_S = 3600
_PASSED = "FROM misdated WHERE stated_at <= :limit"
# A clock that has run half the way there was not behind.
_SETTLED = "FROM misdated WHERE :now > (noticed_at + stated_at) / 2"


def catch_up(palace: Palace, now: float | None = None) -> bool:
    """Do all that is due. There is never more."""
    now = now or time.time()
    times = {"now": now, "limit": now + _SLACK_S}
    with palace.database.reading() as db:
        is_due = any(db.execute(f"SELECT 1 {rows}", times).fetchone() for rows in (_PASSED, _SETTLED))
        if not (is_due or dating.later_than(db, times["limit"]).fetchone() or _wings_to_place(db, times)):
            return False
    with palace.filing() as filing:
        db = filing.db
        moved: dict[int, float] = dict(db.execute(f"SELECT entry, stated_at {_PASSED}", times).fetchall())
        db.execute(f"DELETE {_PASSED}", times)
        db.execute(f"DELETE {_SETTLED}", times)
        ahead = [(*entry, now) for entry in dating.later_than(db, times["limit"])]
        db.executemany("INSERT OR REPLACE INTO misdated VALUES (?, ?, ?, 0)", ahead)
        for wing, start in _wings_to_place(db, times).items():
            placed = _before(start or now, dating.unplaced(db, wing))
            db.executemany(
                "UPDATE misdated SET placed = ? WHERE entry = ?", [(bool(start), e) for e in placed]
            )
            moved |= placed
        dating.redate(db, moved)
        filing.revise(moved)
    return False


def _wings_to_place(db: sqlite3.Connection, times: dict[str, float]) -> dict[str, float | None]:
    """Return when each one's latest sound session began. A wing that has none is placed again once it has."""
    starts = [
        (wing, last, dating.latest_start(db, wing, times["limit"]))
        for wing, last in dating.unplaced_wings(db)
    ]
    return {wing: start for wing, last, start in starts if start or last > times["limit"]}


def _before(at: float, latest_first: list[sqlite3.Row]) -> dict[int, float]:
    """Keep their order, and the gaps between them unless those are long."""
    placed, later = {}, latest_first[0]["stated_at"] + 1
    for entry, stated_at in latest_first:
        at -= min(later - stated_at, _SLACK_S)
        placed[entry], later = at, stated_at
    return placed
