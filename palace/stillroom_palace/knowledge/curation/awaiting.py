"""The sessions that await the curator agent.

The list follows from the record: a session is on it while the user has said something beyond the curator's
mark. So a session that was killed or mined is listed too, and one that is resumed comes back.
"""

import sqlite3

from stillroom_events.errors import NotFound
from stillroom_events.operations.curator import Awaiting, AwaitingSession, Dialogue
from stillroom_palace.store import drawers
from stillroom_palace.store.queries import record, turns, uncurated

_OPENING_CHARS = 120


def sessions(db: sqlite3.Connection, wing: str, limit: int | None = None) -> Awaiting:
    rows = uncurated.sessions(db, wing)
    listed = [
        AwaitingSession(
            session_id=row["session_id"],
            last_at=drawers.iso(row["last_at"]),
            prompts=row["prompts"],
            chars=row["chars"],
            opening=record.drawer(db, row["first"])["text"][:_OPENING_CHARS],
        )
        for row in rows[:limit]
    ]
    return Awaiting(sessions=listed, total=len(rows))


def dialogue(db: sqlite3.Connection, session_id: str, max_chars: int) -> Dialogue:
    _last_drawer(db, session_id)
    page: list[sqlite3.Row] = []
    for row in uncurated.dialogue(db, session_id):
        max_chars -= len(row["text"])
        if page and max_chars < 0:
            return _as_dialogue(page, more=True)
        page.append(row)
    return _as_dialogue(page, more=False)


def clear(db: sqlite3.Connection, session_id: str, through: int | None) -> None:
    """Move a session's mark forwards, but never past what has been said."""
    last = _last_drawer(db, session_id)
    db.execute(
        "INSERT INTO curator_marks VALUES (?, ?)"
        " ON CONFLICT (session_id) DO UPDATE SET through = max(through, excluded.through)",
        (session_id, min(through or last, last)),
    )


def _as_dialogue(page: list[sqlite3.Row], *, more: bool) -> Dialogue:
    # Pages follow the order of filing, so that nothing filed late falls behind the mark.
    as_said = sorted(page, key=lambda row: (row["authored_at"], row["entry"], row["part"]))
    through = page[-1]["id"] if page else None
    return Dialogue(drawers=[drawers.as_drawer(row) for row in as_said], through=through, more=more)


def _last_drawer(db: sqlite3.Connection, session_id: str) -> int:
    if not (numbers := turns.drawers_of(db, session_id)):
        raise NotFound(f"there is no session {session_id!r}; `curator-list` gives their ids")
    return max(numbers)
