"""Sessions, and the messages of their main conversations. Rows of drawers have `record.COLUMNS`."""

import sqlite3
from collections.abc import Iterator
from typing import Literal

from stillroom_palace.store.queries import record
from stillroom_palace.store.queries.record import COLUMNS, first

# A time and an entry's number, which orders the entries of one instant.
Moment = tuple[float, float]

_PROMPTS = """
    entries INDEXED BY main_in_wing WHERE wing = ? AND kind = 'message' AND role = 'user' AND agent_id IS NULL
"""
# A host may open a session with a plan that the user approved.
_PLANS = """
    entries INDEXED BY main_in_wing WHERE wing = ? AND kind = 'plan' AND role = 'assistant' AND agent_id IS NULL
"""
_TEXTS = {
    "all": "e.session_id = ?",
    "typed": "e.session_id = ? AND (e.role = 'user' OR e.kind = 'feedback' OR e.kind = 'call' AND e.call_id IS NULL)",
    # A note has no session. Notes and rules for every project are told in this wing too.
    "typed elsewhere": """e.id IN (
        SELECT id FROM entries
        WHERE wing IN (SELECT wing FROM entries WHERE session_id = ?1 UNION SELECT '@everywhere')
        AND kind IN ('message', 'feedback', 'note') AND role != 'assistant' AND agent_id IS NULL
        AND session_id IS NOT ?1
        UNION SELECT entry FROM preferences CROSS JOIN drawers ON id = drawer WHERE wing = '@everywhere'
    )""",
}


def has_session(db: sqlite3.Connection, session_id: str, wing: str | None = None) -> bool:
    query = "SELECT 1 FROM entries WHERE session_id = ?1 AND (?2 IS NULL OR +wing = ?2)"
    return db.execute(query, (session_id, wing)).fetchone() is not None


def has_message_up_to(db: sqlite3.Connection, session_id: str | None, drawer: int) -> bool:
    """Tell whether one of a session's messages was filed no later than this drawer."""
    query = """
        SELECT 1 FROM entries e INDEXED BY main_in_session CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
        WHERE e.session_id = ? AND e.kind = 'message' AND e.agent_id IS NULL AND d.id <= ?
    """
    return db.execute(query, (session_id, drawer)).fetchone() is not None


def last_active(db: sqlite3.Connection, session_id: str) -> float | None:
    """Return when a session last said or did anything."""
    query = "SELECT max(authored_at) FROM entries WHERE session_id = ?"
    at: float | None = db.execute(query, (session_id,)).fetchone()[0]
    return at


def drawers_of(db: sqlite3.Connection, session_id: str) -> list[int]:
    """Return the numbers of all of a session's drawers."""
    query = "SELECT d.id FROM entries e JOIN drawers d ON d.entry = e.id WHERE e.session_id = ?"
    return [number for (number,) in db.execute(query, (session_id,))]


def texts(
    db: sqlite3.Connection,
    session_id: str,
    which: Literal["all", "typed", "typed elsewhere"] = "all",
) -> Iterator[str]:
    """Yield whole texts of a session's entries, or of what the user typed in its wings' other sessions."""
    query = f"""
        SELECT group_concat(d.text, '') FROM entries e CROSS JOIN drawers d ON d.entry = e.id
        WHERE {_TEXTS[which]} GROUP BY e.id
    """
    return (text for (text,) in db.execute(query, (session_id,)))


def messages(
    db: sqlite3.Connection,
    wing: str,
    session_id: str | None,
    role: str,
    side: Literal["before", "after"],
    moment: Moment,
    limit: int = 1,
    *,
    with_rewound: bool = True,
) -> list[sqlite3.Row]:
    """Return the heads of one speaker's messages on one side of a moment, the nearest first."""
    beyond, order = ("<", "DESC") if side == "before" else (">", "ASC")
    query = f"""
        SELECT {COLUMNS} FROM entries e INDEXED BY main_in_session
        CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
        WHERE e.session_id = ?1 AND e.wing = ?2 AND e.kind = 'message' AND e.role = ?3 AND e.agent_id IS NULL
        AND e.authored_at {beyond}= ?4 AND (e.authored_at, e.id) {beyond} (?4, ?5) AND (?6 OR NOT e.rewound)
        ORDER BY e.authored_at {order}, e.id {order} LIMIT ?7
    """
    return db.execute(query, (session_id, wing, role, *moment, with_rewound, limit)).fetchall()


def beside(db: sqlite3.Connection, side: Literal["before", "after"], head: sqlite3.Row) -> sqlite3.Row | None:
    """Return the head of the message next to another, whoever wrote it, unless it was rewound."""
    found = [
        row
        for role in ("user", "assistant")
        for row in messages(
            db, head["wing"], head["session_id"], role, side, record.moment(head), with_rewound=False
        )
    ]
    return (max if side == "before" else min)(found, key=record.moment) if found else None


def opening(db: sqlite3.Connection, session_id: str) -> sqlite3.Row | None:
    """Return the `entry` and first `text` of a session's first prompt, or of the approved plan that opened it."""
    query = """
        SELECT entry, text FROM drawers WHERE part = 0 AND entry = (
            SELECT id FROM entries INDEXED BY entries_in_session WHERE session_id = ? AND agent_id IS NULL
            AND (kind = 'plan' OR (kind = 'message' AND role = 'user')) ORDER BY authored_at, id LIMIT 1
        )
    """
    return first(db.execute(query, (session_id,)))


def starts(db: sqlite3.Connection, wing: str, prompts: int) -> dict[str, float]:
    """Return when each of a person's sessions began, going by so many of the wing's latest prompts."""
    query = f"""
        SELECT session_id, min(authored_at) FROM (
            SELECT session_id, authored_at FROM {_PROMPTS} AND NOT headless
            UNION ALL SELECT session_id, authored_at FROM {_PLANS} AND NOT headless
            ORDER BY authored_at DESC LIMIT ?
        ) GROUP BY session_id
    """
    return dict(db.execute(query, (wing, wing, prompts)).fetchall())


def during(db: sqlite3.Connection, wing: str, since: float, until: float) -> list[str]:
    """Return the sessions whose prompts reach into a period, the latest to begin first."""
    query = f"""
        SELECT session_id FROM {_PROMPTS} GROUP BY session_id
        HAVING max(authored_at) >= ? AND min(authored_at) < ? ORDER BY min(authored_at) DESC
    """
    return [session_id for (session_id,) in db.execute(query, (wing, since, until))]


def newest_first(db: sqlite3.Connection, wing: str, role: str, since: float, until: float) -> sqlite3.Cursor:
    """Return the time and the session of one speaker's messages in a period."""
    query = """
        SELECT session_id, authored_at FROM entries INDEXED BY main_in_wing
        WHERE wing = ? AND kind = 'message' AND role = ? AND agent_id IS NULL AND session_id IS NOT NULL
        AND authored_at >= ? AND authored_at < ? ORDER BY authored_at DESC
    """
    return db.execute(query, (wing, role, since, until))
