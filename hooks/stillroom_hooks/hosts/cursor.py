"""Cursor: its payloads in, its replies out. Built from its documents, and never run against it."""

from __future__ import annotations

import os

from stillroom_events import quickjson
from stillroom_events.wire.captures import Happening, said, used_tool
from stillroom_events.wire.cursor_results import outcome
from stillroom_hooks import hosts
from stillroom_hooks.hosts import Event, Host, required, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stillroom_hooks.hosts import Payload

_HEARD = ("sessionStart", "beforeSubmitPrompt", "postToolUse")
# Their results repeat the call, or the summary that subagentStop reports.
_REPEATERS = ("Write", "StrReplace", "TodoWrite", "Task")


def _read(name: str, payload: Payload) -> Event | None:
    """No transcript is named: it holds no results, and its times are too rough for a pause."""
    tool = text(payload, "tool_name")
    # An MCP tool comes without its server's name, so recalled memory could not be told from the rest.
    if tool.startswith("MCP:") or not (project := _project(payload)):
        return None
    event = Event(
        session_id=text(payload, "parent_conversation_id") or required(payload, "conversation_id"),
        project=project,
        cwd=text(payload, "cwd"),
        # Cursor reloads its hooks when they are saved, so any start shows that they are wired.
        source="startup",
        heard=name in _HEARD,
    )
    if name == "beforeSubmitPrompt":
        event.happening = said("user", text(payload, "prompt"))
    elif name == "afterAgentResponse":
        event.happening = said("assistant", text(payload, "text"))
    elif name == "subagentStop":
        transcript = os.path.basename(text(payload, "agent_transcript_path"))
        event.agent_id = transcript.removesuffix(".jsonl") or text(payload, "subagent_id") or "subagent"
        event.happening = said("assistant", text(payload, "summary"))
    elif "ToolUse" in name:
        event.happening = _use(tool, payload, failed=name == "postToolUseFailure")
        event.is_command = tool == "Shell" and not payload.get("is_interrupt")
    return event


def _project(payload: Payload) -> str:
    """A user's hooks run in `~/.cursor`. A window with no folder open has no project."""
    roots = payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots else None
    return root if isinstance(root, str) and root else os.environ.get("CURSOR_PROJECT_DIR", "")


def _use(tool: str, payload: Payload, *, failed: bool) -> Happening:
    result = payload.get("error_message") if failed else _decoded(payload.get("tool_output"))
    output, has_failed = outcome(result)
    failed |= has_failed
    return used_tool(
        text(payload, "tool_use_id") or os.urandom(8).hex(),
        tool,
        _decoded(payload.get("tool_input")),
        "" if tool in _REPEATERS and not failed else output,
        failed=failed,
    )


def _decoded(value: object) -> object:
    if isinstance(value, str) and value.startswith("{"):
        try:
            return quickjson.loads(value.encode(errors="replace"))
        except (ValueError, quickjson.TooDeep):
            pass
    return value


def _reply(name: str, context: str, notice: str) -> Payload | None:
    """Cursor shows the user nothing of a hook that lets the turn go on."""
    if not context:
        return None
    return {"additional_context": context} | ({"continue": True} if name == "beforeSubmitPrompt" else {})


HOST = Host(
    name="cursor",
    events={
        "sessionStart": hosts.START,
        "beforeSubmitPrompt": hosts.PROMPT,
        "postToolUse": hosts.AFTER_TOOL,
        "postToolUseFailure": hosts.AFTER_TOOL,
        "afterAgentResponse": hosts.STOP,
        "subagentStop": hosts.STOP,
        "preCompact": hosts.COMPACTION,
        "sessionEnd": hosts.END,
    },
    read=_read,
    reply=_reply,
    briefs_late=(hosts.COMPACTION,),
    most_bytes=10_000,
)
