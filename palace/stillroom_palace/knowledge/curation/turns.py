"""The message before or after another in a main conversation."""

import sqlite3

# A row has these columns, from `drawers d` and `entries e`.
COLUMNS = "d.id, d.entry, e.kind, e.role, e.wing, e.session_id, e.authored_at"
_NEAREST = f"""
    SELECT {COLUMNS} FROM entries e INDEXED BY main_in_session CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
    WHERE e.session_id = :session_id AND e.wing = :wing AND e.kind = 'message' AND e.role = :speaker
    AND e.agent_id IS NULL AND NOT e.rewound AND e.authored_at {{0}}= :authored_at
    AND (e.authored_at, e.id) {{0}} (:authored_at, :entry) ORDER BY e.authored_at {{1}}, e.id {{1}} LIMIT 1
"""


def before(db: sqlite3.Connection, turn: sqlite3.Row) -> sqlite3.Row | None:
    return max(_nearest(db, turn, _NEAREST.format("<", "DESC")), key=_moment, default=None)


def after(db: sqlite3.Connection, turn: sqlite3.Row) -> sqlite3.Row | None:
    return min(_nearest(db, turn, _NEAREST.format(">", "ASC")), key=_moment, default=None)


def _nearest(db: sqlite3.Connection, turn: sqlite3.Row, query: str) -> list[sqlite3.Row]:
    return [row for role in ("user", "assistant") for row in db.execute(query, {**turn, "speaker": role})]


def _moment(turn: sqlite3.Row) -> tuple[float, int]:
    return turn["authored_at"], turn["entry"]
