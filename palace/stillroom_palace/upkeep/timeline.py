"""A wing's history: its sessions, tasks, decisions, notes and commits."""

import math
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import islice

from stillroom_events.operations.upkeep import History, Milestone, Timeline
from stillroom_palace.knowledge.graph import facts
from stillroom_palace.knowledge.language.small_talk import is_small_talk
from stillroom_palace.knowledge.tasks import reading
from stillroom_palace.store import drawers
from stillroom_palace.store.queries import decided, summaries, turns
from stillroom_palace.upkeep.resumptions import resumptions
from stillroom_palace.upkeep.spans import Span, opening

Period = tuple[float, float]
_ALWAYS = (-math.inf, math.inf)
_PROMPTS_TRIED = 20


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
    notes = [opening("note", row) for row in summaries.notes(db, wing, *period, limit)]
    for span in decisions(db, wing, limit + len(notes), period):
        if span.drawer["kind"] != "note":
            yield span.drawer, _marked(span, span.drawer)
    for span in notes:
        yield span.drawer, _marked(span, drawers.by_id(db, span.drawer["drawer_id"]))
    begun = list(_sessions(db, wing, period, limit))
    listed = {span.drawer["drawer_id"] for span in begun}
    # Nothing older than `limit` of those can still make the list.
    moments = sorted(span.drawer["authored_at"] for span in begun)
    since = moments[-limit] if len(moments) >= limit else period[0]
    resumed = (row for row in resumptions(db, wing, since, period[1]) if row["drawer_id"] not in listed)
    for span in [*begun, *(opening("resumed", row) for row in islice(resumed, limit))]:
        yield span.drawer, Milestone(**span.fields())
    for row in summaries.commits(db, facts.OBSERVED, wing, *period, limit):
        text = f"{row['object'].removeprefix('commit:')} {row['context'] or ''}".strip()
        yield row, Milestone.model_validate(Span("commit", row, 0, 0).fields() | {"text": text})


def _marked(span: Span, marks: sqlite3.Row) -> Milestone:
    return Milestone(**span.fields(), superseded_by=marks["superseded_by"], outdated=marks["outdated"])


def decisions(db: sqlite3.Connection, wing: str, limit: int, period: Period = _ALWAYS) -> list[Span]:
    """Return outright decisions, newest first. Each one's row also has `superseded_by` and `outdated`."""
    rows = decided.in_wing(db, wing, *period, limit)
    return [Span("decision", row, row["start"], row["end"]) for row in rows]


def request(db: sqlite3.Connection, wing: str, session_id: str | None, before: float) -> sqlite3.Row | None:
    """Return a session's last request of substance before a moment."""
    rows = turns.messages(db, wing, session_id, "user", "before", (before, math.inf), _PROMPTS_TRIED)
    return next((row for row in rows if not is_small_talk(row["text"])), None)


def _sessions(db: sqlite3.Connection, wing: str, period: Period, limit: int) -> Iterator[Span]:
    """Yield each session by its first task, and then its later tasks that changed files."""
    found = 0
    for session_id in filter(None, turns.during(db, wing, *period)):
        tasks = [
            t for t in reading.of_session(db, wing, session_id) if t.request and not t.opening["rewound"]
        ]
        for task in tasks:
            if (task.edits or task is tasks[0]) and period[0] <= task.opening["authored_at"] < period[1]:
                found += task is tasks[0]
                head = drawers.by_id(db, task.opening["drawer_id"])
                yield opening("session" if task is tasks[0] else "task", head)
        if found >= limit:
            break
