"""What the readers of several hosts' conversations have in common."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from stillroom_palace.model.entries import Content, Kind, Skip, digest
from stillroom_palace.transfer.reading import tools
from stillroom_palace.transfer.reading.jsonl import Row

BOILERPLATE = Skip("host_boilerplate")
BOOKKEEPING = Skip("bookkeeping")
MALFORMED = Skip("malformed")
NOT_TEXT = Skip("not_text")
SLASH_COMMAND = Skip("slash_command")
SUMMARY = Skip("compaction_summary")
UNKNOWN_BLOCK = Skip("unknown_block")
UNKNOWN_TYPE = Skip("unknown_type")
_MOST_OPEN_CALLS = 200
_BARE_COMMAND = re.compile(r"/[\w:-]*")
_OPENING_TAG = re.compile(r"\s*<([\w-]+)(?:\s[^<>]{0,2000})?>")


def prompt(text: str, *, to_subagent: bool = False) -> Content | Skip:
    """A subagent is prompted by its parent, and not by the user."""
    if _BARE_COMMAND.fullmatch(text.strip()):
        return SLASH_COMMAND
    return Content("assistant", Kind.DELEGATION, text) if to_subagent else Content("user", Kind.MESSAGE, text)


def after_notices(text: str, tags: re.Pattern[str]) -> str:
    """Remove the host's tagged blocks from the start of a text. One further on is quoted, and stays."""
    start = 0
    while (opening := _OPENING_TAG.match(text, start)) and tags.fullmatch(opening[1]):
        closing = f"</{opening[1]}>"
        if (end := text.find(closing, opening.end())) < 0:
            break
        start = end + len(closing)
    return text[start:].lstrip("\n") if start else text


def blocks(content: object) -> list[Row]:
    """Return a message's parts, whether it holds a text, one part or a list of either."""
    parts = content if isinstance(content, list) else [content]
    found = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    return [block for block in found if isinstance(block, dict)]


def mapping(value: object) -> Row:
    """Return an object, also one that is written as JSON text. Anything else gives an empty one."""
    if isinstance(value, str | bytes):
        try:
            value = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def mapping_in(file: Path) -> Row:
    """Return what a host noted in a JSON file beside a transcript, if that can be read."""
    try:
        return mapping(file.read_bytes())
    except (OSError, ValueError):
        return {}


class OpenCalls:
    """The calls that await their results, in a dict that can be saved with a cursor."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self._saved = saved

    def open(self, call_id: str, tool: str, arguments: object) -> Content | Skip:
        call, content = tools.describe_call(call_id, tool, arguments)
        self.keep(call_id, call)
        return content

    def keep(self, call_id: str, call: tools.Call) -> None:
        self._saved[call_id] = (call.tool, call.target, call.room, call.own)
        if len(self._saved) > _MOST_OPEN_CALLS:
            del self._saved[next(iter(self._saved))]

    def close(self, call_id: str) -> tools.Call:
        known = self._saved.pop(call_id, None)
        return tools.Call(*known) if known else tools.UNKNOWN_CALL


class Repeats:
    """Ids for rows that have none. Unlike line numbers, they survive a rewrite that drops earlier rows."""

    def __init__(self, session_id: str) -> None:
        self._session_id = session_id
        self._seen: Counter[bytes] = Counter()

    def id_of(self, contents: list[Content | Skip]) -> str:
        key = digest(*(item.call_id or item.text for item in contents if isinstance(item, Content)))
        self._seen[key] += 1
        return f"{self._session_id}:{key.hex()}:{self._seen[key]}"
