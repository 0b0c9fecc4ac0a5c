"""The pieces that renderers are made of."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

Result = dict[str, Any]
Renderer = Callable[[Result], Iterable[str]]
RENDERERS: dict[str, Renderer] = {}

# Stored text must not be able to move the cursor or retitle the window.
_CONTROL = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def renders(*operations: str) -> Callable[[Renderer], Renderer]:
    def bind(renderer: Renderer) -> Renderer:
        RENDERERS.update(dict.fromkeys(operations, renderer))
        return renderer

    return bind


def printable(text: str) -> str:
    return _CONTROL.sub("", text)


def when(moment: str, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromisoformat(moment).astimezone().strftime(form)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def drawer_lines(drawer: Result, mark: str = "") -> Iterator[str]:
    who = (
        f"{drawer['role']} {drawer['kind']}"
        if drawer["kind"] not in ("message", "note", "file")
        else drawer["role"]
    )
    place = f"{drawer['wing']}/{drawer['room']}"
    if drawer["branch"]:
        place += f" on {drawer['branch']}"
    if drawer["headless"]:
        who += " (headless run)"
    yield f"{mark}{when(drawer['authored_at'])}  {who}  {place}  [{drawer['drawer_id']}]"
    if drawer["role"] == "file" and drawer["source_file"]:
        line = f":{drawer['source_line']}" if drawer["source_line"] else ""
        yield f"    {drawer['source_file']}{line}{' (outdated)' if drawer['outdated'] else ''}"
    elif drawer["outdated"]:
        yield "    (outdated)"
    if drawer["rewound"]:
        yield "    (rewound: the user went back to before this)"
    for part in drawer["superseded_parts"]:
        yield f"    (one part is superseded by {part['superseded_by']}: “{' '.join(part['text'].split())}”)"
    if drawer["superseded_by"] and not drawer["superseded_parts"]:
        yield f"    (superseded by {drawer['superseded_by']})"
    if drawer["conflicts_with"]:
        yield f"    (conflicts with {', '.join(drawer['conflicts_with'])}; see `stillroom check`)"
    yield from (f"    {line}".rstrip() for line in drawer["text"].strip("\n").split("\n"))
    yield ""
