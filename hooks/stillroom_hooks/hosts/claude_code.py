"""The Claude Code adapter: its payloads in, its one accepted output shape out."""

from __future__ import annotations

import os

from stillroom_events.agents import OWN_AGENTS
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.home.pauses import Pauses
from stillroom_hooks.actions.capture import capture, may_capture, note_excluded, said, used_tool
from stillroom_hooks.actions.interject import (
    before_tool,
    interject,
    note_compaction,
    note_fork,
    on_completion,
)
from stillroom_hooks.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Payload = dict[str, Any]

HOST = "claude-code"
# Their responses repeat the edit, and often the whole file, which the call already holds.
_EDITORS = ("Edit", "MultiEdit", "NotebookEdit", "Write", "TodoWrite")
# Their responses repeat the subagent's last message, which SubagentStop reports.
_DELEGATORS = ("Agent", "Task")
_OUTPUT_FIELDS = ("stdout", "stderr", "file", "content", "text", "result", "results", "filenames", "output")


def handle(home: Home, payload: Payload) -> dict[str, Any] | None:
    """Act on one hook payload and return what to print, if anything."""
    event, session_id = payload.get("hook_event_name"), payload.get("session_id")
    if not isinstance(event, str) or not isinstance(session_id, str) or not session_id:
        raise StillroomError("the payload has no hook_event_name or no session_id")
    if event not in _HANDLERS or (payload.get("agent_id") and payload.get("agent_type") in OWN_AGENTS):
        return None
    # `cwd` follows the agent's `cd`; the variable keeps naming the project.
    project = os.environ.get("CLAUDE_PROJECT_DIR") or _text(payload, "cwd") or os.getcwd()
    context = _HANDLERS[event](session := Session(home, HOST, session_id, project), payload)
    news = _news_of_damage(session) if event in ("SessionStart", "UserPromptSubmit") else ""
    if not (context or news):
        return None
    output = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context or news}}
    # The host shows this to the user. Context reaches only the model.
    return {**output, "systemMessage": news} if news else output


def _news_of_damage(session: Session) -> str:
    """Once in a session."""
    if not os.path.exists(session.home.join("damaged")):
        return ""
    from stillroom_events.home import palace_mark

    told = session.home.context_file(session.id, "damage")
    if not palace_mark.damage(session.home) or os.path.exists(told):
        return ""
    open(told, "wb").close()
    return f"Stillroom warning: {palace_mark.DAMAGED}."


def _session_start(session: Session, payload: Payload) -> str:
    from stillroom_hooks.actions.briefing import briefing

    if payload.get("source") == "fork":
        # Also if it is excluded, since it may be resumed without that.
        Pauses(session.home).note_fork(session.id)
    if session.excluded:
        note_excluded(session, starting=True)
    else:
        if payload.get("source") == "fork":
            note_fork(session)
        elif payload.get("source") == "compact":
            note_compaction(session)
        may_capture(session, starting=True)
    return briefing(session)


def _prompt(session: Session, payload: Payload) -> str:
    try:
        # First, so that the worker is not busy filing this very prompt.
        return interject(session, "prompt_submit", _text(payload, "prompt"))
    finally:
        capture(session, [said("user", _text(payload, "prompt"))], transcripts=_transcripts(payload))


def _before_tool(session: Session, payload: Payload) -> str:
    # A subagent has a context of its own: a reminder spent there would never reach the main one.
    return "" if _text(payload, "agent_id") else before_tool(session, payload.get("tool_input"))


def _tool(session: Session, payload: Payload) -> None:
    name, failed = _text(payload, "tool_name"), payload["hook_event_name"] == "PostToolUseFailure"
    if failed:
        output = _text(payload, "error")
    else:
        output = "" if name in _EDITORS + _DELEGATORS else _output_text(payload.get("tool_response"))
    use = used_tool(_text(payload, "tool_use_id"), name, payload.get("tool_input"), output, failed=failed)
    capture(
        session,
        [use],
        transcripts=_transcripts(payload),
        agent_id=_text(payload, "agent_id") or None,
        cwd=_text(payload, "cwd"),
    )


def _success(session: Session, payload: Payload) -> str:
    _tool(session, payload)
    # Most commands have no pipe, and are spared even the import.
    if _text(payload, "tool_name") != "Bash" or "|" not in str(payload.get("tool_input")):
        return ""
    from stillroom_hooks.actions.fixes import known_fix, may_hide_failure

    output = _output_text(payload.get("tool_response"))
    if not may_hide_failure(payload.get("tool_input"), output):
        return ""
    return known_fix(session, output, _text(payload, "agent_id") or None)


def _failure(session: Session, payload: Payload) -> str:
    from stillroom_hooks.actions.fixes import known_fix

    # First, so that the capture never waits for the worker.
    _tool(session, payload)
    if _text(payload, "tool_name") != "Bash" or payload.get("is_interrupt"):
        return ""
    return known_fix(session, _text(payload, "error"), _text(payload, "agent_id") or None)


def _stop(session: Session, payload: Payload) -> str:
    # The transcript lags at this point, so the last message travels as text.
    reply = said("assistant", _text(payload, "last_assistant_message"))
    capture(session, [reply], transcripts=_transcripts(payload))
    # An injection here forces another turn, whose end must not force one more.
    forced = bool(payload.get("stop_hook_active"))
    return on_completion(session, reply["text"], forced=forced) or ("" if forced else _delegation(session))


def _delegation(session: Session) -> str:
    """SessionEnd cannot reach the model, so the curator is asked for at the end of a turn."""
    from stillroom_hooks.actions.curator import after_turn

    return after_turn(
        session, "stillroom:curator" if "CLAUDE_PLUGIN_ROOT" in os.environ else "stillroom-curator"
    )


def _subagent_stop(session: Session, payload: Payload) -> None:
    # Compaction reports its summary as a subagent without a type.
    if _text(payload, "agent_type"):
        reply = said("assistant", _text(payload, "last_assistant_message"))
        capture(
            session, [reply], transcripts=_transcripts(payload), agent_id=_text(payload, "agent_id") or None
        )
    else:
        capture(session, transcripts=_transcripts(payload))


def _pre_compact(session: Session, payload: Payload) -> None:
    note_compaction(session)
    capture(session, transcripts=_transcripts(payload))


def _session_end(session: Session, payload: Payload) -> None:
    capture(session, transcripts=_transcripts(payload), ended=True)


_HANDLERS: dict[str, Callable[[Session, Payload], str | None]] = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
    "PostToolUse": _success,
    "PostToolUseFailure": _failure,
    "Stop": _stop,
    "SubagentStop": _subagent_stop,
    "PreCompact": _pre_compact,
    "SessionEnd": _session_end,
}


def _text(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def _transcripts(payload: Payload) -> list[str]:
    paths = (_text(payload, key) for key in ("transcript_path", "agent_transcript_path"))
    return [os.path.abspath(os.path.expanduser(path)) for path in paths if path]


def _output_text(response: object) -> str:
    """Return the text in a tool's response. The transcript's version replaces it if that holds more."""
    if isinstance(response, dict):
        if response.get("isImage") or response.get("type") in ("image", "pdf"):
            return ""
        response = [response[field] for field in _OUTPUT_FIELDS if field in response]
    if isinstance(response, list):
        return "\n".join(text for part in response if (text := _output_text(part)))
    return response if isinstance(response, str) else ""
