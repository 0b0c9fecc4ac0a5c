"""Which drawers wait to be curated, and when their turn comes."""

import sqlite3
from collections.abc import Iterable

from stillroom_palace.knowledge.language import wording
from stillroom_palace.store.queries import turns, uncurated
from stillroom_palace.store.watermarks import Watermark

# A session that has been silent for this long is taken to have died.
QUIET_S = 30 * 60
AT_ONCE = ""
_READ = Watermark("curation_rules", "curation_listed_to")
_SLICE_DRAWERS = 5000


def list_new(db: sqlite3.Connection, through: int) -> bool:
    """Put a slice of the new drawers, up to a number, in line. Return whether more remain."""
    _READ.adopt(db, str(wording.VERSION))
    if taken := _READ.take(db, _SLICE_DRAWERS, through):
        uncurated.put_in_line(db, *taken)
    return _READ.position(db) < through


def end_session(db: sqlite3.Connection, session_id: str, at: float) -> None:
    db.execute("DELETE FROM session_ends WHERE ended_at < ?", (at - QUIET_S,))
    last, ended_at = _times(db, session_id)
    db.execute(
        "INSERT OR REPLACE INTO session_ends VALUES (?, ?)", (session_id, max(at, last or 0, ended_at or 0))
    )


def _times(db: sqlite3.Connection, session_id: str) -> tuple[float | None, float | None]:
    ended = db.execute("SELECT ended_at FROM session_ends WHERE session_id = ?", (session_id,)).fetchone()
    return turns.last_active(db, session_id), ended[0] if ended else None


def is_over(db: sqlite3.Connection, session_id: str, now: float, quiet_s: float = QUIET_S) -> bool:
    last, ended_at = _times(db, session_id)
    # Either way round: a session dated in the future would otherwise never fall quiet.
    return last is None or abs(now - last) > quiet_s or last <= (ended_at or 0)


def revise(db: sqlite3.Connection, drawers: Iterable[int]) -> None:
    """Have drawers appraised again, if they have been once."""
    again = "INSERT OR REPLACE INTO uncurated SELECT drawer, '' FROM appraisals WHERE drawer = ?"
    db.executemany(again, [(drawer,) for drawer in drawers])


def due(db: sqlite3.Connection, now: float, limit: int) -> list[int]:
    """Return waiting drawers of the sessions that are over."""
    session_id: str | None = AT_ONCE
    found: list[int] = []
    while session_id is not None and len(found) < limit:
        if is_over(db, session_id, now):
            found += of_session(db, session_id, limit - len(found))
        following = "SELECT min(session_id) FROM uncurated WHERE session_id > ?"
        (session_id,) = db.execute(following, (session_id,)).fetchone()
    return found


def of_session(db: sqlite3.Connection, session_id: str, limit: int) -> list[int]:
    rows = db.execute("SELECT drawer FROM uncurated WHERE session_id = ? LIMIT ?", (session_id, limit))
    return [drawer for (drawer,) in rows]
