"""The coordination files."""

import os
from collections.abc import Iterator

from stillroom.cli.render.text import Result


def init(result: Result) -> Iterator[str]:
    yield f"In {os.path.dirname(result['folder'])}:"
    yield from (f"  created {name}" for name in result["created"])
    yield from (f"  kept    {name}" for name in result["kept"])
    yield "Sessions start with what you write in PROJECT_CONTEXT, GLOSSARY and HANDOFF."
    yield "As they end, quotations from them go into HANDOFF and PROVENANCE: read those before you commit."
