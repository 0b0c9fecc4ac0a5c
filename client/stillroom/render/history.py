"""Tasks and sessions."""

from collections.abc import Iterator

from stillroom.render.text import Result, renders


@renders("history")
def history(result: Result) -> Iterator[str]:
    yield from (task["asked"] for task in result["tasks"])


@renders("show")
def show(result: Result) -> Iterator[str]:
    yield from (session["about"] for session in result["sessions"])
