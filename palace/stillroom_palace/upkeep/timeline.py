"""A wing's history: its sessions, decisions, notes and commits."""

import math
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import islice

from stillroom_events.operations.upkeep import History, Milestone, Timeline
from stillroom_palace.knowledge.graph import facts
from stillroom_palace.knowledge.language.small_talk import is_small_talk
from stillroom_palace.store import drawers
from stillroom_palace.upkeep.spans import COLUMNS, Span, opening

Period = tuple[float, float]
_ALWAYS = (-math.inf, math.inf)

_SESSIONS = """
    SELECT session_id FROM entries INDEXED BY main_in_wing
    WHERE wing = ? AND kind = 'message' AND role = 'user' AND agent_id IS NULL
    GROUP BY session_id HAVING max(authored_at) >= ? AND min(authored_at) < ? ORDER BY min(authored_at) DESC
"""
_REQUESTS = f"""
    SELECT {COLUMNS} FROM entries e INDEXED BY main_in_session CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
    WHERE e.session_id = ? AND e.wing = ? AND e.kind = 'message' AND e.role = 'user' AND e.agent_id IS NULL
    AND e.authored_at <= ? ORDER BY e.authored_at {{}} LIMIT 20
"""
_NOTES = f"""
    SELECT {COLUMNS} FROM entries e CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
    WHERE e.wing = ? AND e.kind = 'note' AND e.authored_at >= ? AND e.authored_at < ?
    ORDER BY e.authored_at DESC LIMIT ?
"""
_COMMITS = f"""
    SELECT f.object, f.context, {COLUMNS}
    FROM facts f CROSS JOIN drawers d ON d.id = f.source CROSS JOIN entries e ON e.id = d.entry
    WHERE f.origin = ? AND f.wing = ? AND f.predicate = 'committed' AND e.authored_at >= ? AND e.authored_at < ?
    ORDER BY e.authored_at DESC LIMIT ?
"""
_DECISIONS = f"""
    SELECT s.start, s.end, later.drawer_id AS superseded_by,
           EXISTS (SELECT 1 FROM withdrawn w WHERE w.drawer = s.drawer AND w.start < s.end AND w.end > s.start)
           AS outdated,
           CASE e.role WHEN 'assistant' THEN e.role ELSE s.voice END AS role,
           {COLUMNS.replace(" e.role,", "")}
    FROM statements s CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
    LEFT JOIN supersessions x ON x.drawer = s.drawer AND x.start = s.start
    LEFT JOIN drawers later ON later.id = x.successor
    WHERE s.wing = ?1 AND e.wing = ?1 AND s.category = 'decision' AND (s.firm OR later.id IS NOT NULL
        OR s.drawer IN (SELECT successor FROM supersessions))
    AND s.authored_at >= ?2 AND s.authored_at < ?3 ORDER BY s.authored_at DESC, s.drawer DESC, s.start LIMIT ?4
"""


def history(db: sqlite3.Connection, wings: Iterable[str], asked: Timeline) -> History:
    period = (
        asked.since.timestamp() if asked.since else -math.inf,
        asked.before.timestamp() if asked.before else math.inf,
    )
    found: list[tuple[sqlite3.Row, Milestone]] = []
    for wing in wings:
        found += _milestones(db, wing, period, asked.limit + 1)
        found.sort(key=lambda dated: (dated[0]["authored_at"], dated[0]["id"]), reverse=True)
        if len(found) > asked.limit:
            # Nothing older than this can still make the list.
            period = (found[asked.limit][0]["authored_at"], period[1])
    return History(items=[item for _, item in found[: asked.limit]], more=len(found) > asked.limit)


def _milestones(
    db: sqlite3.Connection, wing: str, period: Period, limit: int
) -> Iterator[tuple[sqlite3.Row, Milestone]]:
    """Yield the newest `limit` of each kind, each with the drawer that dates it."""
    notes = [opening("note", row) for row in db.execute(_NOTES, (wing, *period, limit))]
    for span in decisions(db, wing, limit + len(notes), period):
        if span.drawer["kind"] != "note":
            yield span.drawer, _marked(span, span.drawer)
    for span in notes:
        yield span.drawer, _marked(span, drawers.by_id(db, span.drawer["drawer_id"]))
    for span in islice(_sessions(db, wing, period), limit):
        yield span.drawer, Milestone(**span.fields())
    for row in db.execute(_COMMITS, (facts.OBSERVED, wing, *period, limit)):
        text = f"{row['object'].removeprefix('commit:')} {row['context'] or ''}".strip()
        yield row, Milestone.model_validate(Span("commit", row, 0, 0).fields() | {"text": text})


def _marked(span: Span, marks: sqlite3.Row) -> Milestone:
    return Milestone(**span.fields(), superseded_by=marks["superseded_by"], outdated=marks["outdated"])


def decisions(db: sqlite3.Connection, wing: str, limit: int, period: Period = _ALWAYS) -> list[Span]:
    """Return outright decisions, newest first. Each one's row also has `superseded_by` and `outdated`."""
    rows = db.execute(_DECISIONS, (wing, *period, limit))
    return [Span("decision", row, row["start"], row["end"]) for row in rows]


def request(
    db: sqlite3.Connection, wing: str, session_id: str | None, before: float | None = None
) -> sqlite3.Row | None:
    """Return a session's first request of substance, or its last one before a moment."""
    query = _REQUESTS.format("ASC" if before is None else "DESC")
    rows = db.execute(query, (session_id, wing, math.inf if before is None else before)).fetchall()
    return next((row for row in rows if not is_small_talk(row["text"])), None)


def _sessions(db: sqlite3.Connection, wing: str, period: Period) -> Iterator[Span]:
    for (session_id,) in db.execute(_SESSIONS, (wing, *period)).fetchall():
        if (first := request(db, wing, session_id)) and period[0] <= first["authored_at"] < period[1]:
            yield opening("session", first)
