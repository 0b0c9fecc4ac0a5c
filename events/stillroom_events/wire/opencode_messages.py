"""OpenCode's prompts and tool results as text, the same for its hook and its reader, in versions 1 and 2."""

from __future__ import annotations

from stillroom_events.wire.fence import without_recalled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SUBAGENT = "You are a subagent spawned by another session.\n"
# `/init` is recorded as a prompt like any other, with the user's arguments inside OpenCode's own words.
_INIT = "Create or update `AGENTS.md` for this repository.\n"


def prompt_text(text: str) -> str:
    """Leave out the host's own words."""
    if text.startswith(_INIT):
        arguments, found, _ = text.partition("(honor these):\n")[2].partition("\n\n## How to investigate\n")
        if found:
            return f"/init {arguments}"
    return text.removeprefix(_SUBAGENT)


def tool_name(tool: str, arguments: object) -> str:
    """Version 2 calls MCP tools from a script. One that calls ours is named as ours, so it is not filed."""
    script = str(_fields(arguments).get("code")) if tool == "execute" else ""
    return "stillroom_execute" if "tools.stillroom" in script or 'stillroom"]' in script else tool


def is_headless(permissions: object) -> bool:
    """In version 1, `opencode run` takes from its session what needs a person. Version 2 leaves no sign."""
    rules = map(_fields, permissions) if isinstance(permissions, list) else ()
    denied = [rule.get("permission") for rule in rules if rule.get("action") == "deny"]
    return "question" in denied and "plan_enter" in denied


def outcome(tool: str, state: dict[str, Any], *, has_subagents: bool = True) -> tuple[str, bool]:
    """Return the text of a call's result, and whether the call failed."""
    if state.get("status") == "error":
        error = state.get("error")
        return _text(_fields(error).get("message", error)), True
    if has_subagents and tool in ("task", "subagent"):
        return "", False  # It repeats the subagent's last message.
    code, content = _fields(state.get("metadata")).get("exit"), state.get("content")
    blocks = [_text(_fields(block).get("text")) for block in content] if isinstance(content, list) else []
    said = "\n\n".join(block for block in blocks if block and block != f"Exited with code {code}")
    output = _text(state.get("output")) or said
    if (own := without_recalled(output)) != output:
        output = own.rstrip()  # Without the gap before what we appended.
    return (f"Exit code {code}\n{output}".rstrip(), True) if code else (output, False)


def _fields(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
