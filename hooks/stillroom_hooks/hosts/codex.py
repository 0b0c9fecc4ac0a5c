"""Codex CLI. Its payloads lack a command's exit code and cut its output, so the transcript is what is filed."""

from __future__ import annotations

import os

from stillroom_events import quickjson
from stillroom_events.wire.captures import Happening, said, used_tool
from stillroom_events.wire.codex_prompts import request_in
from stillroom_events.wire.fence import OPENING
from stillroom_hooks import hosts
from stillroom_hooks.hosts import Event, Host, paths, required, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stillroom_hooks.hosts import Payload

# A command's row is among the last, and holds at most 65,536 characters of its output.
_COMMAND_WITHIN, _BRIEFING_WITHIN = 1_000_000, 32_000_000
_PATCH_HEADINGS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")


def _read(name: str, payload: Payload) -> Event:
    transcripts = paths(payload, "transcript_path", "agent_transcript_path")
    # An ephemeral session has none.
    transcript = transcripts[0] if transcripts else ""
    event = Event(
        session_id=required(payload, "session_id"),
        project=text(payload, "cwd") or os.getcwd(),
        transcripts=transcripts,
        left_to_transcript=bool(transcript),
        agent_id=text(payload, "agent_id") or None,
        source=text(payload, "source"),
        heard=not name.endswith("Stop"),
    )
    if name == "UserPromptSubmit":
        event.happening = said("user", request_in(text(payload, "prompt")), text(payload, "turn_id"))
    elif name.endswith("ToolUse"):
        event.is_command = payload.get("tool_name") == "Bash"
        event.happening = use = _use(payload)
        if name == "PostToolUse" and event.is_command and (code := _exit_code(transcript, use.id)):
            use.text, use.failed = f"Exit code {code}\n{use.text}", True
    elif name.endswith("Stop"):
        event.happening = said("assistant", text(payload, "last_assistant_message"), text(payload, "turn_id"))
    elif event.source in ("resume", "compact"):
        # Codex would put a second briefing beside the first. A resumed session that it compacts starts twice.
        context = _tail(transcript, _BRIEFING_WITHIN).rpartition(b'"type":"compacted"')[2]
        rows = context.split(b"\n")[1:]
        event.heard = not any(
            b'"hooks.additional_context"' in row and OPENING.encode() in row for row in rows
        )
    return event


def _use(payload: Payload) -> Happening:
    tool, arguments = text(payload, "tool_name"), payload.get("tool_input")
    if tool == "apply_patch" and isinstance(arguments, dict):
        patch = text(arguments, "command")
        files = (line.partition(": ")[2] for line in patch.splitlines() if line.startswith(_PATCH_HEADINGS))
        arguments = {"file_path": next(files, "").strip(), "input": patch}
    response = payload.get("tool_response")
    parts = response.get("content") if isinstance(response, dict) else None
    if isinstance(parts, list):
        output = "\n".join(text(part, "text") for part in parts if isinstance(part, dict))
    else:
        output = text(payload, "tool_response")
    return used_tool(text(payload, "tool_use_id"), tool, arguments, output, failed=False)


def _exit_code(transcript: str, call_id: str) -> object:
    rows = _tail(transcript, _COMMAND_WITHIN)
    if (at := rows.rfind(b'"CommandExecution","id":' + quickjson.dumps(call_id))) < 0:
        return None
    try:
        row = quickjson.loads(rows[rows.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0])
        return row["payload"]["item"]["exit_code"]
    except (ValueError, LookupError, TypeError):
        return None


def _tail(path: str, size: int) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - size))
        return file.read(size)


HOST = Host(
    name="codex",
    events={
        "SessionStart": hosts.START,
        "UserPromptSubmit": hosts.PROMPT,
        "PreToolUse": hosts.BEFORE_TOOL,
        "PostToolUse": hosts.AFTER_TOOL,
        "SubagentStop": hosts.STOP,
        "Stop": hosts.STOP,
        "PreCompact": hosts.COMPACTION,
        "SessionEnd": hosts.END,
    },
    read=_read,
    reply=hosts.hook_specific,
    most_bytes=10_000,
)
