"""The lessons that a session is told at its start. A warning that comes with the error is too late."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from stillroom_palace.knowledge.lessons import habits, pitfalls, standing
from stillroom_palace.knowledge.lessons.instructions import Instructions
from stillroom_palace.knowledge.lessons.lesson import Lesson

_MOST = {"pitfall": 7, "habit": 3}
_MOST_CHARS = 2200


class Chosen(NamedTuple):
    to_tell: list[Lesson]
    # The session reads these in the project's instructions.
    written: list[Lesson]


def choose(db: sqlite3.Connection, wing: str, instructions: Sequence[Instructions]) -> Chosen:
    standings = standing.weigh(db, wing, [*pitfalls.find(db, wing), *habits.find(db, wing)], instructions)
    to_tell: list[Lesson] = []
    room, taken = _MOST_CHARS, Counter[str]()
    for lesson in (each.lesson for each in standings if each.state == "current"):
        if taken[lesson.kind] < _MOST[lesson.kind] and len(lesson.line()) <= room:
            to_tell.append(lesson)
            taken[lesson.kind] += 1
            room -= len(lesson.line())
    return Chosen(to_tell, [each.lesson for each in standings if each.state == "written"])
