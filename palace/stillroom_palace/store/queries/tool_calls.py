"""Tools' calls, with how they ran or failed. Rows of drawers have `record.COLUMNS`."""

import json
import sqlite3
from collections.abc import Iterable

from stillroom_palace.store.queries.record import COLUMNS

_STEPS = f"""
    SELECT {COLUMNS}, r.passed, f.symptom
    FROM entries e INDEXED BY entries_in_session CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
    LEFT JOIN runs r ON r.call = d.id LEFT JOIN failures f ON f.call = d.id
    WHERE e.session_id = :session_id AND +e.wing = :wing AND e.authored_at >= :authored_at
    AND (e.kind = 'edit' OR r.call IS NOT NULL) AND {{}} ORDER BY e.authored_at, e.id LIMIT :limit
"""
_FAILURES = f"""
    SELECT {COLUMNS}, f.result, f.symptom, f.cause, f.nature, f.mend, f.change, f.steps, f.success
    FROM failures f CROSS JOIN drawers d ON d.id = f.call CROSS JOIN entries e ON e.id = d.entry
"""


def steps_after(db: sqlite3.Connection, call: sqlite3.Row, limit: int) -> list[sqlite3.Row]:
    """Return the edits and commands that the same agent went on to, with `passed` and `symptom`."""
    later = "e.agent_id IS :agent_id AND (e.authored_at, e.id) > (:authored_at, :entry)"
    return db.execute(_STEPS.format(later), {**call, "limit": limit}).fetchall()


def steps_between(
    db: sqlite3.Connection, wing: str, session_id: str, since: float, until: float, limit: int
) -> list[sqlite3.Row]:
    """Return a session's edits and commands in a period, with `passed`, apart from those that were rewound."""
    query = _STEPS.format("e.authored_at < :until AND e.target IS NOT NULL AND NOT e.rewound")
    wanted = {"wing": wing, "session_id": session_id, "authored_at": since, "until": until, "limit": limit}
    return db.execute(query, wanted).fetchall()


def next_role(db: sqlite3.Connection, call: sqlite3.Row) -> str | None:
    """Return the role of the first entry after a call that is not itself a call."""
    query = """
        SELECT role FROM entries INDEXED BY entries_in_session
        WHERE session_id = :session_id AND agent_id IS :agent_id AND authored_at >= :authored_at
        AND (authored_at, id) > (:authored_at, :entry) AND kind NOT IN ('call', 'edit', 'todo', 'delegation')
        ORDER BY authored_at, id LIMIT 1
    """
    return next((role for (role,) in db.execute(query, dict(call))), None)


def failed(db: sqlite3.Connection, calls: Iterable[int]) -> list[sqlite3.Row]:
    """Return the heads of these calls, each with its row of `failures`."""
    query = f"{_FAILURES} WHERE f.call IN (SELECT value FROM json_each(?))"
    return db.execute(query, (json.dumps(list(calls)),)).fetchall()


def failed_with(db: sqlite3.Connection, wing: str, symptom: bytes, limit: int) -> list[sqlite3.Row]:
    """Return the latest calls that met one error, as `failed` does, newest first."""
    query = f"{_FAILURES} WHERE f.wing = ? AND f.symptom = ? AND NOT e.rewound ORDER BY e.authored_at DESC LIMIT ?"
    return db.execute(query, (wing, symptom, limit)).fetchall()


def corrected_by(db: sqlite3.Connection, wing: str, change: bytes, limit: int) -> list[sqlite3.Row]:
    """Return the latest calls that passed after one and the same change to them, as `failed` does, newest first."""
    query = (
        f"{_FAILURES} WHERE f.wing = ? AND f.change = ? AND NOT e.rewound ORDER BY e.authored_at DESC LIMIT ?"
    )
    return db.execute(query, (wing, change, limit)).fetchall()


def first_passed(db: sqlite3.Connection, call: int) -> float | None:
    """Return when a call's very command first passed in its wing."""
    query = """
        SELECT min(e.authored_at) FROM runs failed CROSS JOIN runs r ON r.command = failed.command AND r.passed
        CROSS JOIN drawers d ON d.id = r.call CROSS JOIN entries e ON e.id = d.entry WHERE failed.call = ?
    """
    at: float | None = db.execute(query, (call,)).fetchone()[0]
    return at


def made_again(db: sqlite3.Connection, call: sqlite3.Row, lines: str) -> sqlite3.Cursor:
    """Return the wing's later calls of the same tool that hold these whole lines."""
    query = f"""
        SELECT {COLUMNS} FROM entries e INDEXED BY main_in_wing CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
        WHERE e.wing = :wing AND e.kind = :kind AND e.role = :role AND e.agent_id IS NULL
        AND e.authored_at > :authored_at AND e.tool = :tool
        AND EXISTS (SELECT 1 FROM drawers WHERE entry = e.id AND instr(char(10) || text || char(10), :lines))
    """
    return db.execute(query, {**call, "lines": f"\n{lines}\n"})


def targets_since(db: sqlite3.Connection, wing: str, since: float, limit: int) -> list[str]:
    """Return the commands, paths and addresses that a wing's latest calls were given."""
    query = """
        SELECT DISTINCT target FROM entries INDEXED BY entries_in_wing
        WHERE wing = ? AND kind = 'call' AND authored_at >= ? AND target IS NOT NULL ORDER BY authored_at DESC LIMIT ?
    """
    return [target for (target,) in db.execute(query, (wing, since, limit))]


def edits_made(db: sqlite3.Connection, session_id: str) -> list[sqlite3.Row]:
    """Return the edits in which a session or its subagents succeeded, newest first."""
    refusals = """
        SELECT e.call_id FROM entries e CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
        WHERE e.session_id = ? AND (e.kind IN ('error', 'feedback') OR d.text LIKE 'The user doesn''t%')
    """
    edits = """
        SELECT id AS entry, tool, target, call_id FROM entries
        WHERE session_id = ? AND +kind = 'edit' AND target != '' AND NOT rewound
        ORDER BY authored_at DESC, id DESC
    """
    refused = {call_id for (call_id,) in db.execute(refusals, (session_id,))}
    return [edit for edit in db.execute(edits, (session_id,)) if edit["call_id"] not in refused]


def latest(db: sqlite3.Connection, wing: str, limit: int) -> sqlite3.Cursor:
    """Return the entries of a wing's calls, newest first, without their text."""
    query = """
        SELECT id, room, kind, tool, target, session_id, authored_at FROM entries
        WHERE wing = ? AND kind IN ('call', 'edit', 'plan', 'todo', 'delegation') ORDER BY authored_at DESC LIMIT ?
    """
    return db.execute(query, (wing, limit))
