"""The stored evidence of habits and routines, which is quick to read."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, islice
from typing import Literal, NamedTuple

from stillroom_palace.knowledge.lessons.lesson import LessonKind, Occurrence
from stillroom_palace.knowledge.lessons.likeness import FEWEST_SESSIONS, Request
from stillroom_palace.knowledge.lessons.work import Moment
from stillroom_palace.store.queries import asked, record

_MOST_LESSONS = 12


class Evidence(NamedTuple):
    drawer: int
    start: int = 0
    end: int = 0
    part: Literal["asked", "ran"] = "ran"
    moment: str = ""

    @classmethod
    def of(cls, request: Request, moment: Moment) -> "Evidence":
        return cls(request.drawer, request.start, request.end, "asked", moment)


class Recurrence(NamedTuple):
    asked: list[sqlite3.Row]
    ran: list[sqlite3.Row]

    @property
    def occurrences(self) -> list[Occurrence]:
        found = {Occurrence(*(row[name] for name in Occurrence._fields)) for row in self.asked}
        return sorted(found, key=lambda occurrence: (occurrence.authored_at, occurrence.drawer_id))

    @property
    def usual_moment(self) -> str:
        moment, times = Counter(row["moment"] for row in self.asked).most_common(1)[0]
        return f"usually {moment}" if moment and 2 * times > len(self.asked) else ""


def store(db: sqlite3.Connection, wing: str, kind: LessonKind, lessons: Iterable[Sequence[Evidence]]) -> None:
    """Replace a wing's lessons of one kind. Evidence that was forgotten in the meantime is left out."""
    db.execute("DELETE FROM recurrences WHERE wing = ? AND kind = ?", (wing, kind))
    db.executemany(
        "INSERT INTO recurrences VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (wing, kind, number, place, *evidence)
            for number, lesson in enumerate(islice(lessons, _MOST_LESSONS))
            for place, evidence in enumerate(lesson)
            if record.exists(db, evidence.drawer)
        ],
    )


def load(db: sqlite3.Connection, wing: str, kind: LessonKind) -> list[Recurrence]:
    found = []
    for _, rows in groupby(asked.again(db, wing, kind), lambda row: row["lesson"]):
        recurrence = Recurrence([], [])
        for row in rows:
            (recurrence.ran if row["part"] == "ran" else recurrence.asked).append(row)
        if len({row["session_id"] for row in recurrence.asked}) >= FEWEST_SESSIONS:
            found.append(recurrence)
    return found
