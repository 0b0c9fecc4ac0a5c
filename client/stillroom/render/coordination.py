"""The coordination files."""

import os
from collections.abc import Iterator

from stillroom.render.text import Result, one_line, renders


@renders("init")
def init(result: Result) -> Iterator[str]:
    yield f"In {os.path.dirname(result['folder'])}:"
    yield from (f"  created {name}" for name in result["created"])
    yield from (f"  kept    {name}" for name in result["kept"])
    yield "Sessions start with what you write in PROJECT_CONTEXT, GLOSSARY and HANDOFF."
    yield "As they end, quotations from them go into HANDOFF and PROVENANCE: read those before you commit."


@renders("recap")
def recap(result: Result) -> Iterator[str]:
    lines = list(zip(("Asked", "Last asked"), result["asked"], strict=False))
    lines.append(("Done" if result["finished"] else "Said before the work was cut off", result["done"]))
    lines.append(("Edited", ", ".join(result["edited"])))
    for label, remarks in (("Open", result["left_open"]), ("Decided", result["decisions"])):
        lines += [(f"{label} ({remark['speaker']})", remark["text"]) for remark in remarks]
    shown = [f"{label}: {one_line(text)}" for label, text in lines if text]
    yield from shown or ["This wing holds nothing to tell of that session."]
