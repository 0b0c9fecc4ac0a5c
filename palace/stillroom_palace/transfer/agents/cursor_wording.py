"""What Cursor's three records of a chat have in common.

They and its hooks share the chat's id, but no ids of messages or calls. So a database's message stands in for the
transcript's as a hook's does, and calls are marked as retold.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from stillroom_events.wire.cursor_results import outcome
from stillroom_palace.model.entries import Content, Kind, Origin, Skip
from stillroom_palace.transfer.reading import jsonl, tools, turns
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.reading.jsonl import text_field

# Cursor tags everything that it adds, and the user's words too.
_NOTICES = re.compile(r"(?!user_query$)\w+[_-][\w-]+|timestamp|rules")
_TIME = re.compile(r"<timestamp>\w+, ([^<(]{1,40}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")
MINUTE_S = 60
_HIDDEN_THOUGHT = "[REDACTED]"


def prompt(text: str, *, to_subagent: bool) -> Content | Skip:
    words = turns.after_notices(text, _NOTICES)
    if "<user_query>" in words:
        query = words.partition("<user_query>")[2]
        words = (query.rpartition("</user_query>")[0] or query).strip("\n")
    return turns.prompt(words, to_subagent=to_subagent) if words.strip() else turns.BOILERPLATE


def reply(text: str) -> Content:
    return Content("assistant", Kind.MESSAGE, text.rstrip().removesuffix(_HIDDEN_THOUGHT).rstrip())


def call(call_id: str, tool: str, arguments: object) -> tuple[tools.Call, Content | Skip]:
    if "stillroom" in text_field(arguments, "server") or (tool.startswith("mcp") and "stillroom" in tool):
        return replace(tools.UNKNOWN_CALL, own=True), tools.RECALLED
    made, content = tools.describe_call(call_id, tool, arguments)
    return made, _retold(content)


def result(call_id: str, made: tools.Call, written: object, *, failed: bool) -> Content | Skip:
    output, has_failed = outcome(written)
    return _retold(tools.describe_result(call_id, made, output, failed=failed or has_failed))


def _retold(content: Content | Skip) -> Content | Skip:
    return replace(content, retold=True) if isinstance(content, Content) else content


def records(origin: Origin, contents: list[Content | Skip], repeats: turns.Repeats) -> Iterator[Record]:
    """Yield a database's message as what was said, and then what was done."""
    done = [item for item in contents if isinstance(item, Content) and item.tool]
    if said := [item for item in contents if item not in done]:
        nth = repeats.id_of(said).rpartition(":")[2]
        yield Record(replace(origin, record_id=None, turn="" if nth == "1" else nth), said)
    if done:
        yield Record(replace(origin, record_id=repeats.id_of([*done])), done)


def prompted_at(text: str) -> float | None:
    """Only prompts are dated, to the minute, and only by later versions."""
    if found := _TIME.search(text):
        clock, sign, hours, minutes = found.groups()
        ahead = timedelta(hours=int(hours or 0), minutes=int(minutes or 0)) * (-1 if sign == "-" else 1)
        with suppress(ValueError, OverflowError):
            return (datetime.strptime(clock, "%b %d, %Y, %I:%M %p").replace(tzinfo=UTC) - ahead).timestamp()
    return None


def moment(written: object) -> float | None:
    """Read milliseconds, or an ISO time."""
    if isinstance(written, int | float):
        return written / 1000 if 0 < written < jsonl.LAST_MOMENT * 1000 else None
    return jsonl.moment(written)
