"""What keeps happening in a project."""

from collections.abc import Iterator

from stillroom.render.text import Result, renders
from stillroom_events import times

_STATES = {
    "current": "",
    "written": "  (in the instructions file)",
    "faded": "  (faded)",
    "dismissed": "  (dismissed)",
}
_EVIDENCE_SHOWN = 3


@renders("lessons")
def lessons(result: Result) -> Iterator[str]:
    if result["markdown"] is not None:
        yield result["markdown"]
    elif result["wing"] is None:
        yield "This folder has no sessions on record. Run it in a project, or give `--wing`."
    elif not result["lessons"]:
        yield "No error or request keeps coming back in this project."
    else:
        for number, lesson in enumerate(result["lessons"]):
            yield from [""] if number else []
            yield from _lesson(lesson)


def _lesson(lesson: Result) -> Iterator[str]:
    remark = f", {lesson['remark']}" if lesson["remark"] else ""
    count = f"{lesson['sessions']} sessions, last {times.day(lesson['last_at'])}"
    yield f"{lesson['kind']} {lesson['lesson_id']}: {count}{remark}{_STATES[lesson['state']]}"
    width = max(len("seen"), *(len(quoted["part"]) for quoted in lesson["quotations"]))
    for quoted in lesson["quotations"]:
        yield f"    {quoted['part']:<{width}}  {quoted['text']}  [{quoted['drawer_id']}]"
    seen = (
        f"{times.day(each['authored_at'])} [{each['drawer_id']}]"
        for each in lesson["evidence"][:_EVIDENCE_SHOWN]
    )
    yield f"    {'seen':<{width}}  {', '.join(seen)}"
