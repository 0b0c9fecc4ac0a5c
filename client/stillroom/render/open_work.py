"""What was left open."""

from collections.abc import Iterator
from itertools import groupby

from stillroom.render.text import Result, one_line, renders, when

_SOURCES = {
    "user": "you said",
    "assistant": "the assistant said",
    "task": "unfinished in the task list",
    "command": "the last command failed",
}


@renders("open-work")
def open_work(result: Result) -> Iterator[str]:
    if result["wing"] is None:
        yield "This folder has no sessions on record. Run it in a project, or give `--wing`."
    elif not result["items"]:
        yield "Nothing is open."
    for origin, items in groupby(result["items"], key=_origin):
        yield origin
        for item in items:
            yield f"    {item['item_id']}  {'(closed) ' * item['closed']}{one_line(item['text'])}"
    if any(not item["closed"] for item in result["items"]):
        yield "\n`stillroom open-work --close ID` closes one."


def _origin(item: Result) -> str:
    session = f"  session {item['session_id']}" if item["session_id"] else ""
    branch = f" on {item['branch']}" if item["branch"] else ""
    return f"{when(item['authored_at'])}  {_SOURCES[item['source']]}  [{item['drawer_id']}]{session}{branch}"
