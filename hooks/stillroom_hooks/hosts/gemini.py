"""Gemini CLI: its payloads only prompt recall, and what is filed comes from its transcripts.

A payload has no call id, has the prompt as it was expanded, and does not tell a subagent from its parent.
"""

from __future__ import annotations

import os

from stillroom_events.wire import gemini_wording
from stillroom_events.wire.captures import Happening, said, used_tool
from stillroom_hooks import hosts
from stillroom_hooks.hosts import Event, Host, paths, required, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stillroom_hooks.hosts import Payload

# A transcript is read whole each time, so a longer one is read between turns and not after every tool.
_READ_AFTER_EVERY_TOOL = 500_000


def _read(name: str, payload: Payload) -> Event:
    event = Event(
        session_id=required(payload, "session_id"),
        project=text(payload, "cwd") or os.getcwd(),
        source=text(payload, "source"),
        heard=name == "BeforeAgent",
    )
    if name == "BeforeAgent":
        event.happening = said("user", gemini_wording.typed(text(payload, "prompt")))
    elif name == "AfterAgent":
        event.happening = said("assistant", text(payload, "prompt_response"))
    elif name == "AfterTool":
        event.happening, event.heard = _tool_use(payload)
        event.is_command = event.happening.name == gemini_wording.SHELL
    # The host goes on without a transcript if it cannot write one.
    for chat in filter(os.path.isfile, paths(payload, "transcript_path")):
        event.left_to_transcript = True
        if name != "AfterTool" or os.path.getsize(chat) < _READ_AFTER_EVERY_TOOL:
            event.transcripts = (chat, *_subagents(chat, event.session_id))
    return event


def _tool_use(payload: Payload) -> tuple[Happening, bool]:
    """Also return whether a reply is heard, which it is not if the tool itself failed."""
    tool, response = text(payload, "tool_name"), payload.get("tool_response")
    content, error = map((response if isinstance(response, dict) else {}).get, ("llmContent", "error"))
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    results = [gemini_wording.result(tool, found) for found in texts if isinstance(found, str)]
    output = "\n".join(output for output, _ in results)
    failed = bool(error) or any(failed for _, failed in results)
    return used_tool("", tool, payload.get("tool_input"), output, failed=failed), not error


def _subagents(chat: str, session_id: str) -> list[str]:
    folder = os.path.join(os.path.dirname(chat), os.path.basename(session_id))
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if name.endswith(".jsonl")]


HOST = Host(
    name="gemini",
    events={
        "SessionStart": hosts.START,
        "BeforeAgent": hosts.PROMPT,
        "AfterTool": hosts.AFTER_TOOL,
        "AfterAgent": hosts.STOP,
        "SessionEnd": hosts.END,
    },
    read=_read,
    reply=hosts.hook_specific,
    # SessionStart's text is lost after `/clear`, and makes a resumed session lose its first prompt.
    briefs_late=(hosts.START,),
    # PreCompress fires before every request, whether or not anything is compressed.
    compaction_mark=f'"type":"gemini","content":[{{"text":"{gemini_wording.THANKS_FOR_SUMMARY}"'.encode(),
)
