"""What sessions asked for and did. Rows are entries with their first drawer, as `QUOTABLE` has them."""

import sqlite3
from collections.abc import Iterator

from stillroom_palace.store.queries.conversation import QUOTABLE
from stillroom_palace.store.queries.record import first

_ENTRIES = f"""
    SELECT {QUOTABLE}, e.rewound, e.agent_id
    FROM entries e {{}} CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
"""
_OF_SESSION = _ENTRIES.format("INDEXED BY entries_in_session") + "WHERE e.session_id = :session"
_IN_ORDER = "ORDER BY e.authored_at, e.id"
_MAY_HAND_IN = "(e.target GLOB '*commit*' OR e.target GLOB '*push*' OR e.target GLOB '*gh pr *')"


def steps(db: sqlite3.Connection, session_id: str, wing: str) -> list[sqlite3.Row]:
    """Return a session's prompts and edits, and the calls that may have committed them, in order."""
    query = f"""
        {_OF_SESSION} AND +e.wing = :wing AND (
            e.kind = 'edit' OR e.kind = 'call' AND {_MAY_HAND_IN} OR e.agent_id IS NULL
            AND (e.kind = 'message' AND e.role = 'user' OR e.kind = 'plan' AND e.role = 'assistant')
        ) {_IN_ORDER}
    """
    return db.execute(query, {"session": session_id, "wing": wing}).fetchall()


def latest_edits(db: sqlite3.Connection, wing: str, limit: int) -> sqlite3.Cursor:
    """Return the session, branch, time and path of the user's own edits, newest first."""
    query = """
        SELECT session_id, branch, authored_at, target FROM entries INDEXED BY main_in_wing
        WHERE wing = ? AND kind = 'edit' AND role = 'tool' AND agent_id IS NULL AND author IS NULL
        AND target != '' AND NOT headless AND NOT rewound ORDER BY authored_at DESC LIMIT ?
    """
    return db.execute(query, (wing, limit))


def refused(db: sqlite3.Connection, session_id: str) -> set[str]:
    """Return the ids of a session's calls that failed or were turned down."""
    query = """
        SELECT call_id FROM entries e WHERE session_id = ? AND call_id IS NOT NULL AND (
            kind IN ('error', 'feedback') OR kind = 'receipt'
            AND (SELECT text GLOB 'The user doesn''t*' FROM drawers WHERE entry = e.id AND part = 0)
        )
    """
    return {call_id for (call_id,) in db.execute(query, (session_id,))}


def before(db: sqlite3.Connection, prompt: sqlite3.Row, within_s: float) -> sqlite3.Row | None:
    """Return the `role` and last `text` of what the agent said or did just before a prompt."""
    query = """
        SELECT role, (SELECT text FROM drawers WHERE entry = e.id ORDER BY part DESC LIMIT 1) AS text
        FROM entries e INDEXED BY entries_in_session
        WHERE session_id = :session_id AND agent_id IS NULL AND role != 'user' AND kind != 'thinking'
        AND authored_at BETWEEN :authored_at - :within AND :authored_at AND (authored_at, id) < (:authored_at, :id)
        ORDER BY authored_at DESC, id DESC LIMIT 1
    """
    return first(db.execute(query, dict(prompt, within=within_s)))


def answers(
    db: sqlite3.Connection, session_id: str, wing: str, since: float, until: float, limit: int
) -> list[sqlite3.Row]:
    """Return the agent's last messages in a span of time, newest first."""
    query = f"""
        {_ENTRIES.format("INDEXED BY main_in_session")} WHERE e.session_id = ? AND e.wing = ?
        AND e.kind = 'message' AND e.role = 'assistant' AND e.agent_id IS NULL AND e.authored_at BETWEEN ? AND ?
        ORDER BY e.authored_at DESC, e.id DESC LIMIT ?
    """
    return db.execute(query, (session_id, wing, since, until, limit)).fetchall()


def conversation(db: sqlite3.Connection, session_id: str) -> list[sqlite3.Row]:
    """Return the main conversation without its thinking, in order."""
    query = f"{_OF_SESSION} AND e.agent_id IS NULL AND e.kind != 'thinking' {_IN_ORDER}"
    return db.execute(query, {"session": session_id}).fetchall()


def ends(db: sqlite3.Connection, session_id: str, wing: str | None = None) -> list[sqlite3.Row]:
    """Return a session's first entry and its last, or nothing."""
    query = f"{_OF_SESSION} AND +e.wing = coalesce(:wing, e.wing) ORDER BY e.authored_at {{0}}, e.id {{0}} LIMIT 1"
    values = {"session": session_id, "wing": wing}
    return [row for order in ("ASC", "DESC") for row in db.execute(query.format(order), values)]


def source(db: sqlite3.Connection, session_id: str) -> tuple[str | None, str | None]:
    """Return the reader of a session's transcript, and the folder that the transcript names."""
    query = """
        SELECT c.source, iif(json_valid(c.state), json_extract(c.state, '$.project'), NULL)
        FROM entries e CROSS JOIN cursors c ON c.path = e.source_file WHERE e.session_id = ? LIMIT 1
    """
    name, folder = first(db.execute(query, (session_id,))) or (None, None)
    return name, folder if isinstance(folder, str) else None


def recent(db: sqlite3.Connection, wing: str) -> Iterator[tuple[float, str, str]]:
    """Yield a wing's sessions, each with the time of its last prompt and the wing, the latest first."""
    query = """
        SELECT authored_at, session_id FROM entries INDEXED BY main_in_wing
        WHERE wing = :wing AND kind = 'message' AND role = 'user' AND agent_id IS NULL
        UNION ALL SELECT authored_at, session_id FROM entries INDEXED BY main_in_wing
        WHERE wing = :wing AND kind = 'plan' AND role = 'assistant' AND agent_id IS NULL
        ORDER BY authored_at DESC
    """
    seen = {None}
    for at, session_id in db.execute(query, {"wing": wing}):
        if session_id not in seen:
            seen.add(session_id)
            yield at, session_id, wing


def editing(db: sqlite3.Connection, wing: str, name: str, until: float) -> Iterator[tuple[str, float]]:
    """Yield the session and time of each edit whose path may hold a name, newest first. A patch may hold any."""
    query = """
        SELECT session_id, authored_at FROM entries e WHERE wing = ?1 AND kind = 'edit' AND authored_at <= ?3
        AND session_id IS NOT NULL AND (
            instr(target, ?2) OR tool GLOB '*[pP]atch'
            AND EXISTS (SELECT 1 FROM drawers WHERE entry = e.id AND instr(text, ?2))
        ) ORDER BY authored_at DESC
    """
    return ((session_id, at) for session_id, at in db.execute(query, (wing, name, until)))


def edited(db: sqlite3.Connection, wing: str, name: str) -> list[tuple[str, str]]:
    """Return each session with the paths that it edited which hold a name."""
    query = """
        SELECT DISTINCT session_id, target FROM entries
        WHERE wing = ? AND kind = 'edit' AND session_id IS NOT NULL AND instr(target, ?)
    """
    return [(session_id, target) for session_id, target in db.execute(query, (wing, name))]


def printing(db: sqlite3.Connection, wing: str, text: str) -> list[str]:
    """Return the sessions in which a commit's output has this text."""
    query = """
        SELECT DISTINCT session_id FROM entries e WHERE wing = ? AND kind = 'output' AND target GLOB '*commit*'
        AND session_id IS NOT NULL AND EXISTS (SELECT 1 FROM drawers WHERE entry = e.id AND instr(text, ?))
    """
    return [session_id for (session_id,) in db.execute(query, (wing, text))]


def calling(db: sqlite3.Connection, wing: str, since: float, until: float) -> list[str]:
    """Return the sessions that called a tool in a span of time."""
    query = """
        SELECT DISTINCT session_id FROM entries
        WHERE wing = ? AND kind = 'call' AND authored_at BETWEEN ? AND ? AND session_id IS NOT NULL
    """
    return [session_id for (session_id,) in db.execute(query, (wing, since, until))]
