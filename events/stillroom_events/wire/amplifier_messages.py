"""Amplifier's messages and tool results as text, the same for the hooks and for a mined transcript."""

import json
from collections.abc import Mapping
from typing import Any

from stillroom_events.hosts import OWN_AGENTS

Message = Mapping[str, Any]

OWN_TOOL = "palace"
# Their results repeat the call, a child's last message or the palace.
_REPEATERS = ("edit_file", "write_file", "apply_patch", "todo", "delegate", "task", OWN_TOOL)
_NOTICES = ("context_file", "system-reminder", "system-reminders")
_OUTPUT_FIELDS = ("stdout", "stderr", "content", "text")


def is_own_agent(session_id: str) -> bool:
    """Applications name a child session after its agent."""
    return session_id.endswith(tuple(f"_{name.replace(':', '-')}" for name in OWN_AGENTS))


def spoken(message: Message) -> str:
    """Return what a user or the assistant said. What the host or a hook put in their mouth is left out."""
    metadata, content = message.get("metadata") or {}, message.get("content")
    if message.get("role") not in ("user", "assistant") or metadata.get("ephemeral"):
        return ""
    if metadata.get("source") in ("hook", "context-compaction"):
        return ""
    if isinstance(content, list):
        blocks = (block for block in content if isinstance(block, dict) and block.get("type") == "text")
        content = "\n".join(str(block.get("text") or "") for block in blocks)
    text = content if isinstance(content, str) else ""
    text = typed(text) if message["role"] == "user" else text
    return text if text.strip() else ""


def typed(prompt: str) -> str:
    """Remove the mentioned files and the notices that the host puts in front of the user's words."""
    start = 0
    while tag := next((tag for tag in _NOTICES if _opens(prompt, start, tag)), None):
        if not (end := _block_end(prompt, start, tag)):
            break
        start = end
        while prompt.startswith("\n", start):
            start += 1
    return prompt[start:]


def _opens(text: str, start: int, tag: str) -> bool:
    return text[start : start + 100].lstrip().startswith((f"<{tag}>", f"<{tag} "))


def _block_end(text: str, start: int, tag: str) -> int:
    """A mentioned file may itself speak of the tag, or show a whole block of it."""
    closing, depth, end = f"</{tag}>", 0, 0
    if text.startswith(">\n", text.find(">", start)) and text.find(f"\n{closing}", start) >= 0:
        closing = f"\n{closing}"
    while (found := text.find(closing, start)) >= 0:
        depth += text.count(f"\n<{tag} ", start + 1, found) - 1
        end = start = found + len(closing)
        if depth < 0:
            break
    return end


def outcome(tool: str, result: Mapping[str, Any], error: object = None) -> tuple[str, bool]:
    """Return a result's text, and whether the tool failed."""
    if not result.get("success", True):
        return _failure(result.get("output"), result.get("error") or error), True
    return "" if tool in _REPEATERS else _text(result.get("output")), False


def _failure(output: object, error: object) -> str:
    if isinstance(output, dict) and "returncode" in output:
        # Worded as Claude Code does, so that one error is the same error in both hosts.
        return f"Exit code {output['returncode']}\n{_text(output)}".rstrip()
    if isinstance(error, dict):
        error = error.get("message") or error.get("msg") or error
    return "\n".join(dict.fromkeys(filter(None, (_text(error), _text(output))))) or "The tool failed."


def _text(output: object) -> str:
    if isinstance(output, list) and any(map(_is_image, output)):
        return "\n".join(filter(None, map(_text, output)))
    if _is_image(output):
        return ""
    if isinstance(output, dict):
        if parts := [output[name] for name in _OUTPUT_FIELDS if isinstance(output.get(name), str)]:
            return "\n".join(filter(None, parts))
    elif output is None or isinstance(output, str):
        return output or ""
    return json.dumps(output, ensure_ascii=False, indent=1, default=str)


def _is_image(output: object) -> bool:
    """`read_file` returns a picture as megabytes of base64."""
    return isinstance(output, dict) and output.get("type") == "image"
