"""A wing's lessons with their evidence, for a person to read, dismiss or copy into an instructions file."""

import re
import sqlite3
from collections.abc import Sequence

from stillroom_events import ids
from stillroom_events.errors import NotFound, StillroomError
from stillroom_events.operations import lessons as declared
from stillroom_palace.knowledge.lessons import habits, pitfalls, routines, standing
from stillroom_palace.knowledge.lessons.instructions import Instructions
from stillroom_palace.knowledge.lessons.lesson import Lesson
from stillroom_palace.knowledge.lessons.standing import Standing
from stillroom_palace.model.quoting import inert
from stillroom_palace.store.drawers import iso

_LATEST_EVIDENCE = 10
_HEADINGS = {
    "pitfall": "Commands that kept failing",
    "habit": "What the user kept asking for (no permission to commit, push or delete unasked)",
    "routine": "Requests that keep coming, and the commands that carried them out",
}


def standings(db: sqlite3.Connection, wing: str, instructions: Sequence[Instructions]) -> list[Standing]:
    found = [lesson for kind in (pitfalls, habits, routines) for lesson in kind.find(db, wing)]
    return standing.weigh(db, wing, found, instructions)


def named(among: Sequence[Standing], name: str) -> Lesson:
    """A lesson goes by its id, or by that of any drawer that it quotes or rests on."""
    prefix = ids.bare(name).lower()
    lessons = [each.lesson for each in among]
    found = [lesson for lesson in lessons if lesson.id.startswith(prefix)] or [
        lesson
        for lesson in lessons
        if any(
            id_.startswith(prefix) for id_ in (*lesson.drawer_ids, *(o.drawer_id for o in lesson.occurrences))
        )
    ]
    if not found:
        raise NotFound(f"there is no lesson {name!r} here; `stillroom lessons --all` lists them")
    if len(found) > 1:
        raise StillroomError(f"{name!r} could be any of {', '.join(lesson.id for lesson in found)}")
    return found[0]


def described(each: Standing) -> declared.Lesson:
    lesson = each.lesson
    by_session = {occurrence.session_id: occurrence for occurrence in lesson.occurrences}
    latest = sorted(by_session.values(), key=lambda occurrence: -occurrence.authored_at)[:_LATEST_EVIDENCE]
    return declared.Lesson(
        lesson_id=lesson.id,
        kind=lesson.kind,
        state=each.state,
        sessions=len(by_session),
        last_at=iso(lesson.last_at),
        remark=lesson.remark,
        quotations=[
            declared.Quoted(drawer_id=q.drawer_id, part=q.speaker, text=inert(q.text))
            for q in lesson.quotations
        ],
        evidence=[
            declared.Evidence(drawer_id=o.drawer_id, session_id=o.session_id, authored_at=iso(o.authored_at))
            for o in latest
        ],
    )


def markdown(lessons: Sequence[Lesson]) -> str:
    sections = []
    for kind, heading in _HEADINGS.items():
        if items := [_item(lesson) for lesson in lessons if lesson.kind == kind]:
            sections.append("\n".join([f"## {heading}", "", *items]))
    return "\n\n".join(sections)


def _item(lesson: Lesson) -> str:
    quoted = "; ".join(f"{inert(q.speaker)} {_code(inert(q.text))}" for q in lesson.quotations)
    remark = f", {inert(lesson.remark)}" if lesson.remark else ""
    return f"- In {len(lesson.sessions)} sessions{remark}: {quoted}"


def _code(text: str) -> str:
    """In a code span, a quotation cannot become a link, a tag or a host's `@file` import."""
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
