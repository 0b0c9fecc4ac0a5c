"""GitHub Copilot CLI. All is filed from its transcript, which alone has ids, answers and a prompt's author."""

from __future__ import annotations

import os

from stillroom_events.hosts import OWN_AGENTS
from stillroom_events.wire import copilot
from stillroom_events.wire.captures import said, used_tool
from stillroom_hooks import hosts
from stillroom_hooks.hosts import Event, Host, paths, required, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stillroom_hooks.hosts import Payload


def _read(name: str, payload: Payload) -> Event | None:
    if payload.get("agentType") in OWN_AGENTS:
        return None
    # A subagent has a session id of its own, but writes to its parent's transcript.
    own_id, parent = required(payload, "sessionId"), text(payload, "parentAgentId")
    session_id = parent or own_id
    usual = os.path.join(copilot.folder(), "session-state", os.path.basename(session_id), "events.jsonl")
    event = Event(
        session_id=session_id,
        project=os.environ.get("COPILOT_PROJECT_DIR") or text(payload, "cwd") or os.getcwd(),
        cwd=text(payload, "cwd"),
        transcripts=paths(payload, "transcriptPath") or (usual,),
        agent_id=own_id if parent else None,
        heard=name not in ("agentStop", "preCompact", "sessionEnd"),
        left_to_transcript=True,
    )
    if name == "userPromptSubmitted":
        event.happening = said("user", text(payload, "prompt"))
    elif name.startswith("postToolUse"):
        tool, result = text(payload, "toolName"), payload.get("toolResult")
        if isinstance(result, dict):
            output, failed = copilot.outcome(tool, text(result, "textResultForLlm"))
        else:
            output, failed = text(payload, "error"), True
        event.happening = used_tool("", tool, payload.get("toolArgs"), output, failed=failed)
        event.is_command = tool in copilot.SHELLS
    # The main context keeps its briefing when a subagent's is compacted.
    return None if parent and name == "preCompact" else event


def _reply(name: str, context: str, notice: str) -> Payload:
    """No field reaches the user, so a notice goes by way of the model."""
    return {"additionalContext": context if notice in context else f"{context}\n\n{notice}".lstrip()}


HOST = Host(
    name="copilot",
    # Not preToolUse: if that hook fails, the tool is denied.
    events={
        "sessionStart": hosts.START,
        "userPromptSubmitted": hosts.PROMPT,
        "postToolUse": hosts.AFTER_TOOL,
        "postToolUseFailure": hosts.AFTER_TOOL,
        "agentStop": hosts.STOP,
        "preCompact": hosts.COMPACTION,
        "sessionEnd": hosts.END,
    },
    read=_read,
    reply=_reply,
    briefs_late=(hosts.COMPACTION,),
)
