"""Where a Markdown text's headings, list items, paragraphs and code lie. The text itself stays as written."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, list_block

# With no rule for HTML or link definitions, every line that says something is in some part.
_PARSER = MarkdownIt("zero").enable(["code", "fence", "heading", "lheading", "hr", "list"]).disable("inline")
# Word processors write their own bullet.
_BULLET = re.compile(r"^( *)•\s")


def _shallow_list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """At its limit of nesting, the parser would take the rest of the text for one item."""
    has_room = state.level + 2 < state.md.options.maxNesting
    return (has_room or silent) and list_block(state, start, end, silent)


_PARSER.block.ruler.at("list", _shallow_list, {"alt": ["paragraph"]})

Shape = Literal["heading", "item", "paragraph", "code"]
_SHAPES: dict[tuple[str, int], Shape] = {
    ("heading_open", 0): "heading",
    ("list_item_open", 1): "item",
    ("paragraph_open", 0): "paragraph",
    ("fence", 0): "code",
    ("code_block", 0): "code",
}


class Part(NamedTuple):
    shape: Shape
    # Indexes of lines.
    start: int
    end: int
    level: int = 0
    title: str = ""


def parts(lines: Sequence[str]) -> Iterator[Part]:
    """Yield the outermost parts, in order. Rules and blank lines are in none."""
    source = "\n".join(_BULLET.sub(r"\1- ", line.rstrip("\r\n").replace("\r", " ")) for line in lines)
    tokens = _PARSER.parse(source)
    for n, token in enumerate(tokens):
        if token.map and (shape := _SHAPES.get((token.type, token.level))):
            heading = (int(token.tag[1]), tokens[n + 1].content) if shape == "heading" else (0, "")
            start, end = token.map
            while end > start + 1 and not lines[end - 1].strip():
                end -= 1
            # People rule off a paragraph without meaning it for a heading.
            is_ruled_off = shape == "heading" and end - start > 2
            yield Part("paragraph", start, end - 1) if is_ruled_off else Part(shape, start, end, *heading)
