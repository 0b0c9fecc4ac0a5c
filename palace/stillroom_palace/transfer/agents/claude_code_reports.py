"""A subagent's report, taken out of the wording in which Claude Code hands it to the parent."""

import html
import re
from collections.abc import Container, Sequence

from stillroom_palace.model.entries import UNNAMED_AGENT, Content, Kind, Skip
from stillroom_palace.transfer.reading.jsonl import Row, text_field
from stillroom_palace.transfer.reading.tools import RECALLED

_AGENT_TOOLS = ("Agent", "Task")
_NOTIFICATION = re.compile(r"<task-notification>\s*<task-id>([\w-]+)</task-id>")


def in_result(row: Row, contents: Sequence[Content | Skip]) -> list[Content | Skip]:
    """Return what to file in place of the Agent tool's result, or nothing if the row is anything else."""
    outcome = row.get("toolUseResult")
    match contents:
        case [Content(kind=Kind.OUTPUT, tool=tool)] if tool in _AGENT_TOOLS and isinstance(outcome, dict):
            if outcome.get("status") == "async_launched":
                return [Skip("host_boilerplate")]
            if isinstance(blocks := outcome.get("content"), list):
                agent = text_field(outcome, "agentId") or UNNAMED_AGENT
                return [_report(agent, text) for block in blocks if (text := text_field(block, "text"))]
    return []


def in_notification(row: Row, own_agents: Container[str]) -> list[Content | Skip]:
    """Return the report of a background subagent, if the row announces one."""
    if row.get("type") == "user":
        notice = text_field(row.get("message"), "content")
    else:
        # One that arrives while the parent is working is recorded only as an attachment.
        notice = text_field(row.get("attachment"), "prompt")
    if opening := _NOTIFICATION.match(notice):
        if opening[1] in own_agents:
            return [RECALLED]
        result = notice.partition("<result>")[2].rpartition("</result>")[0]
        if result.strip():
            return [_report(opening[1], html.unescape(result))]
    return []


def _report(agent: str, text: str) -> Content:
    return Content("assistant", Kind.MESSAGE, text, relayed_from=agent)
