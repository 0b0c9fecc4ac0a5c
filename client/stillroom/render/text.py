"""The pieces that renderers are made of."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from stillroom_events import times
from stillroom_events.wire.prompt_text import visible

Result = dict[str, Any]
Renderer = Callable[[Result], Iterable[str]]
RENDERERS: dict[str, Renderer] = {}

# They break a line for a model, but move a terminal's cursor.
_BREAKS = dict.fromkeys(map(ord, "\v\f\r\x85")) | dict.fromkeys(map(ord, "\u2028\u2029"), " ")


def renders(*operations: str) -> Callable[[Renderer], Renderer]:
    def bind(renderer: Renderer) -> Renderer:
        RENDERERS.update(dict.fromkeys(operations, renderer))
        return renderer

    return bind


def printable(text: str) -> str:
    """Stored text must not be able to move the cursor, retitle the window, hide words or reorder them."""
    return visible(text).translate(_BREAKS)


def when(moment: str) -> str:
    return times.shown(moment)


def one_line(text: str) -> str:
    return " ".join(text.split())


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
    if drawer["author"]:
        who += f" (colleague {drawer['author']})"
    if drawer["headless"]:
        who += " (headless run)"
    yield f"{mark}{when(drawer['authored_at'])}  {who}  {place}  [{drawer['drawer_id']}]"
    if drawer["role"] == "file" and drawer["source_file"]:
        line = f":{drawer['source_line']}" if drawer["source_line"] else ""
        yield f"    {drawer['source_file']}{line}{' (outdated)' if drawer['outdated'] else ''}"
    elif drawer["outdated"]:
        yield "    (outdated)"
    if gone := drawer["gone_files"]:
        yield f"    ({', '.join(gone)} {'are' if gone[1:] else 'is'} gone)"
    if drawer["rewound"]:
        yield "    (rewound: the user went back to before this)"
    for part in drawer["superseded_parts"]:
        yield f"    (one part is superseded by {part['superseded_by']}: “{one_line(part['text'])}”)"
    if drawer["superseded_by"] and not drawer["superseded_parts"]:
        yield f"    (superseded by {drawer['superseded_by']})"
    if drawer["conflicts_with"]:
        yield f"    (conflicts with {', '.join(drawer['conflicts_with'])}; see `stillroom check`)"
    yield from (f"    {line}".rstrip() for line in drawer["text"].strip("\n").split("\n"))
    yield ""
