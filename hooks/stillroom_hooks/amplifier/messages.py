"""Amplifier's messages and tool results as happenings."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from stillroom_hooks.capture import said, used_tool

Message = Mapping[str, Any]

OWN_TOOL = "palace"
# Their results repeat the call, a child's last message or the palace.
_REPEATERS = ("edit_file", "write_file", "apply_patch", "todo", "delegate", "task", OWN_TOOL)
_OUTPUT_FIELDS = ("stdout", "stderr", "content", "text")


class Reader:
    """Follows a session's messages, which have no ids, and returns each new one once."""

    def __init__(self) -> None:
        self._count = 0
        self._last: Message | None = None
        self._started = False
        self._prompt: str | None = None

    def at_prompt(self, messages: Sequence[Message], prompt: str) -> list[dict[str, Any]]:
        # What precedes the first prompt was resumed or inherited: filed before, or kept out on purpose.
        left_over = self.read(messages) if self._started and self._place(messages) == self._count else []
        self._move_past(messages)
        self._started, self._prompt = True, prompt
        return [*left_over, said("user", prompt)]

    def read(self, messages: Sequence[Message]) -> list[dict[str, Any]]:
        if not self._started:
            return []
        happenings = []
        for message in messages[self._place(messages) :]:
            if not (text := spoken(message)):
                continue
            if message["role"] == "user" and self._prompt is not None and self._prompt in text:
                self._prompt = None  # Captured when it was submitted.
            else:
                happenings.append(said(message["role"], text))
        self._move_past(messages)
        return happenings

    def _move_past(self, messages: Sequence[Message]) -> None:
        self._count, self._last = len(messages), messages[-1] if messages else None

    def _place(self, messages: Sequence[Message]) -> int:
        if self._last is None or (len(messages) >= self._count and messages[self._count - 1] == self._last):
            return self._count
        # The history was rewritten. Only what follows the latest prompt is sure not to be a summary.
        prompts = (n for n, message in enumerate(messages, 1) if message.get("role") == "user")
        return max(prompts, default=len(messages))


def spoken(message: Message) -> str:
    """Return what a user or the assistant said. What the host or a hook put in their mouth is left out."""
    metadata, content = message.get("metadata") or {}, message.get("content")
    if message.get("role") not in ("user", "assistant") or metadata.get("ephemeral"):
        return ""
    if metadata.get("source") in ("hook", "context-compaction"):
        return ""
    if isinstance(content, list):
        blocks = (block for block in content if isinstance(block, dict) and block.get("type") == "text")
        content = "\n".join(block.get("text") or "" for block in blocks)
    return content if isinstance(content, str) and content.strip() else ""


def tool_use(event: Mapping[str, Any]) -> dict[str, Any]:
    """Describe a `tool:post` event, or the `tool:error` of a tool that raised."""
    name, result = str(event.get("tool_name") or "tool"), event.get("result", {"success": False})
    if not isinstance(result, dict):
        result = {"output": result}
    failed = not result.get("success", True)
    if failed:
        output = _failure(result.get("output"), result.get("error") or event.get("error"))
    else:
        output = "" if name in _REPEATERS else _text(result.get("output"))
    call_id = str(event.get("tool_call_id") or "")
    return used_tool(call_id, name, event.get("tool_input"), output, failed=failed)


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
