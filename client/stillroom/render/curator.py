"""What awaits the curator agent."""

from collections.abc import Iterator

from stillroom.render.text import Result, counted, drawer_lines, one_line, renders, when


@renders("curator-list")
def curator_list(result: Result) -> Iterator[str]:
    for session in result["sessions"]:
        yield f"{when(session['last_at'])}  {session['session_id']}  {counted(session['prompts'], 'prompt')}"
        yield f"    {one_line(session['opening'])}"
    yield f"{counted(result['total'], 'session')} awaiting the curator."


@renders("curator-fetch")
def curator_fetch(result: Result) -> Iterator[str]:
    for drawer in result["drawers"]:
        yield from drawer_lines(drawer)
    if result["through"] is None:
        yield "Nothing in this session awaits the curator."
    else:
        rest = "More follows once it is cleared." if result["more"] else "It is the last."
        yield f"This page goes through {result['through']}. {rest}"


@renders("curator-clear")
def curator_clear(result: Result) -> Iterator[str]:
    yield f"Cleared {counted(result['cleared'], 'session')}."
