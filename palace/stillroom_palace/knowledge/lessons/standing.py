"""How each of a wing's lessons stands: current, faded, dismissed, or written into the project's instructions."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import median_low
from typing import Literal

from stillroom_palace.knowledge.lessons.instructions import Instructions
from stillroom_palace.knowledge.lessons.lesson import Lesson, trace_of
from stillroom_palace.palace import Palace
from stillroom_palace.store.queries import record, tool_calls, turns

State = Literal["current", "written", "faded", "dismissed"]

# In sessions that were not told of a lesson and did not repeat it.
_LEAST_PATIENCE = 10
# So many of its usual gaps must pass, unless they are longer than this.
_GAPS, _RARE_GAP = 3, 10
_LATEST_PROMPTS, _LATEST_CALLS, _LATEST_TIMES = 3000, 2000, 8
_OF_EVIDENCE = "WHERE drawer IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True, slots=True)
class Standing:
    lesson: Lesson
    state: State
    # How much it deserves a place: its sessions, less for each that has since done without it.
    weight: float


def weigh(
    db: sqlite3.Connection, wing: str, lessons: Iterable[Lesson], instructions: Sequence[Instructions] = ()
) -> list[Standing]:
    """Return the lessons' standings, the weightiest first."""
    found = list(lessons)
    sessions = turns.starts(db, wing, _LATEST_PROMPTS) if found else {}

    @cache
    def commands_lately() -> list[frozenset[str]]:
        since = sorted(sessions.values())[-_LEAST_PATIENCE]
        return list(map(trace_of, tool_calls.targets_since(db, wing, since, _LATEST_CALLS)))

    standings = [_standing(db, lesson, sessions, instructions, commands_lately) for lesson in found]
    return sorted(standings, key=lambda each: (-each.weight, -each.lesson.last_at))


def _standing(
    db: sqlite3.Connection,
    lesson: Lesson,
    sessions: dict[str, float],
    instructions: Sequence[Instructions],
    commands_lately: Callable[[], list[frozenset[str]]],
) -> Standing:
    told = {
        row[0] for row in db.execute(f"SELECT session_id FROM tellings {_OF_EVIDENCE}", _evidence(lesson))
    }
    untold = [began for session, began in sessions.items() if session not in told]
    times = sorted({each.session_id: each.authored_at for each in lesson.occurrences}.values())
    gap = median_low(
        [sum(one < began <= other for began in untold) for one, other in pairwise(times[-_LATEST_TIMES:])]
        or [0]
    )
    since_last = sum(began > lesson.last_at for began in sessions.values())
    # What was rare before anyone was told would stay away just as well untold.
    is_rare = gap > _RARE_GAP
    if lesson.trace and since_last >= _LEAST_PATIENCE:
        # Twice in a long history is rare too, however close together.
        is_rare |= len(times) == 2 and sum(began <= lesson.last_at for began in untold) > 2 * _RARE_GAP
        is_rare = is_rare and not any(
            2 * len(lesson.trace & words) > len(lesson.trace) for words in commands_lately()
        )
    quiet = since_last if is_rare else sum(began > lesson.last_at for began in untold)
    patience = _LEAST_PATIENCE if is_rare else max(_GAPS * gap, _LEAST_PATIENCE)
    state: State = "current"
    if is_dismissed(db, lesson):
        state = "dismissed"
    elif any(file.hold(lesson) for file in instructions):
        state = "written"
    elif quiet >= patience:
        state = "faded"
    return Standing(lesson, state, len(lesson.sessions) / (1 + quiet / _LEAST_PATIENCE))


def is_dismissed(db: sqlite3.Connection, lesson: Lesson) -> bool:
    """One prompt can be evidence of two habits, so dismissing takes more than one piece in common."""
    (count,) = db.execute(f"SELECT count(*) FROM dismissals {_OF_EVIDENCE}", _evidence(lesson)).fetchone()
    return bool(count >= (1 if lesson.kind == "pitfall" else min(3, len(lesson.occurrences))))


def dismiss(db: sqlite3.Connection, lesson: Lesson) -> None:
    db.execute("INSERT OR IGNORE INTO dismissals SELECT value FROM json_each(?)", _evidence(lesson))


def restore(db: sqlite3.Connection, lesson: Lesson) -> None:
    db.execute(f"DELETE FROM dismissals {_OF_EVIDENCE}", _evidence(lesson))


def note_told(palace: Palace, lessons: Iterable[Lesson], session_id: str) -> None:
    latest = [lesson.occurrences[-1].drawer for lesson in lessons]
    # A full disk must not cost the session its briefing.
    with suppress(sqlite3.OperationalError), palace.database.redoable(), palace.database.writing() as db:
        rows = [(drawer, session_id) for drawer in latest if record.exists(db, drawer)]
        db.executemany("INSERT OR IGNORE INTO tellings VALUES (?, ?)", rows)


def _evidence(lesson: Lesson) -> tuple[str]:
    return (json.dumps([occurrence.drawer for occurrence in lesson.occurrences]),)
