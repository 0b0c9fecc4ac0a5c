"""Claude Code: its payloads in, its one accepted output shape out."""

from __future__ import annotations

import os

from stillroom_events.hosts import OWN_AGENTS, is_headless
from stillroom_events.wire.captures import said, used_tool
from stillroom_hooks import hosts
from stillroom_hooks.hosts import Event, Host, paths, required, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stillroom_hooks.hosts import Payload

# Their responses repeat the edit, and often the whole file, which the call already holds.
_EDITORS = ("Edit", "MultiEdit", "NotebookEdit", "Write", "TodoWrite")
# Their responses repeat the subagent's last message, which SubagentStop reports.
_DELEGATORS = ("Agent", "Task")
_OUTPUT_FIELDS = ("stdout", "stderr", "file", "content", "text", "result", "results", "filenames", "output")


def _read(name: str, payload: Payload) -> Event | None:
    agent_id, tool = text(payload, "agent_id") or None, text(payload, "tool_name")
    if _is_foreign(payload) or (agent_id and payload.get("agent_type") in OWN_AGENTS):
        return None
    event = Event(
        session_id=required(payload, "session_id"),
        # `cwd` follows the agent's `cd`; the variable keeps naming the project.
        project=os.environ.get("CLAUDE_PROJECT_DIR") or text(payload, "cwd") or os.getcwd(),
        cwd=text(payload, "cwd"),
        transcripts=paths(payload, "transcript_path", "agent_transcript_path"),
        source=text(payload, "source"),
        heard=name != "SubagentStop",
        headless=is_headless(os.getenv("CLAUDE_CODE_ENTRYPOINT", "")),
        forced=bool(payload.get("stop_hook_active")),
        curator="stillroom:curator" if "CLAUDE_PLUGIN_ROOT" in os.environ else "stillroom-curator",
    )
    if name == "UserPromptSubmit":
        event.happening = said("user", text(payload, "prompt"))
    elif "ToolUse" in name:
        failed = name == "PostToolUseFailure"
        response = None if tool in _EDITORS + _DELEGATORS else payload.get("tool_response")
        output = text(payload, "error") if failed else _output_text(response)
        event.happening = used_tool(
            text(payload, "tool_use_id"), tool, payload.get("tool_input"), output, failed=failed
        )
        event.agent_id, event.is_command = agent_id, tool == "Bash" and not payload.get("is_interrupt")
    # Compaction reports its summary as a subagent without a type.
    elif name == "Stop" or (name == "SubagentStop" and text(payload, "agent_type")):
        # The transcript lags at this point, so the last message travels as text.
        event.happening = said("assistant", text(payload, "last_assistant_message"))
        event.agent_id = None if name == "Stop" else agent_id
    return event


def _is_foreign(payload: Payload) -> bool:
    """Cursor and Copilot run Claude Code's hooks too, and have their own of ours.

    Their variables alone prove nothing: a Claude Code that was started in their terminal inherits them.
    """
    is_copilots = "COPILOT_CLI" in os.environ and "timestamp" in payload
    return is_copilots or "cursor_version" in payload or "sessionId" in payload


def _output_text(response: object) -> str:
    """Return the text in a tool's response. The transcript's version replaces it if that holds more."""
    if isinstance(response, dict):
        if response.get("isImage") or response.get("type") in ("image", "pdf"):
            return ""
        response = [response[field] for field in _OUTPUT_FIELDS if field in response]
    if isinstance(response, list):
        return "\n".join(found for part in response if (found := _output_text(part)))
    return response if isinstance(response, str) else ""


HOST = Host(
    name="claude-code",
    events={
        "SessionStart": hosts.START,
        "UserPromptSubmit": hosts.PROMPT,
        "PreToolUse": hosts.BEFORE_TOOL,
        "PostToolUse": hosts.AFTER_TOOL,
        "PostToolUseFailure": hosts.AFTER_TOOL,
        "SubagentStop": hosts.STOP,
        "Stop": hosts.STOP,
        "PreCompact": hosts.COMPACTION,
        "SessionEnd": hosts.END,
    },
    read=_read,
    reply=hosts.hook_specific,
)
