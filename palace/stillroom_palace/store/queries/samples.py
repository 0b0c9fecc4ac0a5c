"""What a diagnosis draws from the record. A wing of None is every wing, and `shells` are the shell tools' names."""

import json
import sqlite3
from collections.abc import Iterable

from stillroom_palace.store.queries.record import first


def shuffled(db: sqlite3.Connection, wing: str | None, anchor: int, *, early: bool) -> sqlite3.Cursor:
    """Return the numbers of current dialogue, notes and files, up to the anchor or past it."""
    # Drawer ids are hashes, so their order is a shuffle that new drawers do not disturb.
    query = """
        SELECT d.id FROM drawers d CROSS JOIN entries e ON e.id = d.entry
        WHERE (d.id <= :anchor) = :early AND (:wing IS NULL OR e.wing = :wing) AND e.agent_id IS NULL
        AND e.kind IN ('message', 'note', 'feedback', 'plan', 'file') AND d.id NOT IN (SELECT drawer FROM outdated)
        ORDER BY d.drawer_id
    """
    return db.execute(query, {"wing": wing, "anchor": anchor, "early": early})


def users_words(db: sqlite3.Connection, wing: str | None) -> list[sqlite3.Row]:
    """Return the drawers of the user's latest short messages and notes."""
    query = """
        SELECT d.id, d.drawer_id, d.entry, e.wing, e.authored_at, d.text FROM entries e JOIN drawers d ON d.entry = e.id
        WHERE e.role IN ('user', 'note') AND e.kind IN ('message', 'note') AND e.agent_id IS NULL
        AND (:wing IS NULL OR e.wing = :wing) AND e.chars < 2000 ORDER BY e.id DESC LIMIT 20000
    """
    return db.execute(query, {"wing": wing}).fetchall()


def prompts(db: sqlite3.Connection, wing: str | None) -> list[sqlite3.Row]:
    """Return the first drawers of the latest prompts."""
    query = """
        SELECT d.drawer_id, d.text, e.wing FROM entries e CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
        WHERE role = 'user' AND kind = 'message' AND (:wing IS NULL OR wing = :wing) ORDER BY e.id DESC LIMIT 500
    """
    return db.execute(query, {"wing": wing}).fetchall()


def holds(db: sqlite3.Connection, like: str) -> bool:
    """Tell whether any text, or any mined file's path, matches a LIKE pattern."""
    query = """
        SELECT 1 FROM drawers WHERE text LIKE :like
        UNION ALL SELECT 1 FROM entries WHERE role = 'file' AND source_file LIKE :like LIMIT 1
    """
    return bool(first(db.execute(query, {"like": like})))


def gaps(
    db: sqlite3.Connection, wing: str | None, shells: Iterable[str], tomorrow: float, limit: int
) -> list[sqlite3.Row]:
    """Return what the latest entries lack (None for nothing), how many do, and where one came from."""
    query = """
        SELECT CASE
            WHEN authored_at <= 0 OR authored_at > :tomorrow THEN 'a plausible date'
            WHEN role = 'tool' AND coalesce(tool, 'tool') = 'tool' THEN 'the name of their tool'
            WHEN target IS NULL AND kind = 'call' AND lower(tool) IN (SELECT value FROM json_each(:shells))
                THEN 'their command'
            WHEN target IS NULL AND kind = 'edit' THEN 'the path that was edited'
            WHEN source_file IS NULL AND kind = 'file' THEN 'their file'
            WHEN session_id IS NULL AND role = 'tool' THEN 'their session'
        END AS gap, count(*), min(coalesce(source_file, 'wing ' || wing))
        FROM (SELECT * FROM entries WHERE :wing IS NULL OR wing = :wing ORDER BY id DESC LIMIT :limit)
        GROUP BY gap ORDER BY 2 DESC
    """
    wanted = {"wing": wing, "shells": json.dumps(list(shells)), "tomorrow": tomorrow, "limit": limit}
    return db.execute(query, wanted).fetchall()


def has_work(db: sqlite3.Connection, wing: str | None, shells: Iterable[str]) -> bool:
    """Tell whether anything was edited or run."""
    query = """
        SELECT 1 FROM entries
        WHERE (kind = 'edit' OR kind = 'call' AND lower(tool) IN (SELECT value FROM json_each(:shells)))
        AND (:wing IS NULL OR wing = :wing)
    """
    return bool(first(db.execute(query, {"wing": wing, "shells": json.dumps(list(shells))})))


def working_sessions(db: sqlite3.Connection, wing: str | None) -> list[str]:
    """Return the sessions in which an edit has its receipt, or a command its output."""
    query = """
        SELECT DISTINCT session_id FROM entries
        WHERE session_id IS NOT NULL AND call_id IS NOT NULL AND target IS NOT NULL AND (:wing IS NULL OR wing = :wing)
        AND (kind = 'receipt' OR kind = 'output' AND lower(tool) = 'bash')
    """
    return [session for (session,) in db.execute(query, {"wing": wing})]


def clustered(db: sqlite3.Connection, limit: int) -> sqlite3.Cursor:
    """Return the cluster, wing, room and vector of the latest clustered drawers."""
    query = """
        SELECT c.cluster, e.wing, e.room, v.vector FROM clustered c
        CROSS JOIN drawers d ON d.id = c.drawer CROSS JOIN entries e ON e.id = d.entry
        CROSS JOIN embeddings m ON m.drawer = d.id CROSS JOIN vectors v ON v.id = m.vector
        ORDER BY c.drawer DESC LIMIT ?
    """
    return db.execute(query, (limit,))


def decoy(
    db: sqlite3.Connection, like: sqlite3.Row, session: str, at: float, taken: list[str]
) -> sqlite3.Row | None:
    """Return the closest in length of other sessions' recent drawers of the same sort, except those taken."""
    query = """
        SELECT drawer_id, text FROM (
            SELECT d.drawer_id, d.text, d.chars FROM entries e CROSS JOIN drawers d ON d.entry = e.id
            WHERE e.wing = :wing AND e.kind = :kind AND e.role = :role AND e.authored_at < :at
            AND e.session_id IS NOT :session ORDER BY e.authored_at DESC LIMIT 200
        ) WHERE drawer_id NOT IN (SELECT value FROM json_each(:taken))
        ORDER BY abs(chars - length(:text)), drawer_id LIMIT 1
    """
    return first(db.execute(query, dict(like, session=session, at=at, taken=json.dumps(taken))))
