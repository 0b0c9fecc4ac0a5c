"""What the host did while it wrote a transcript: the hooks that it fired, and when."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from evals.replay.histories import Row, Session

_NOT_SUBMITTED = (
    "<local-command-",
    "<command-name>",
    "<bash-",
    "[Request interrupted",
    "Caveat: The messages",
)
_NOT_TYPED = ("<task-notification", "<teammate-message")
_COMMAND = re.compile(
    r"<command-name>(.*?)</command-name>(?:\s*<command-args>(.*)</command-args>)?", re.DOTALL
)
_NEVER_RAN = re.compile(
    r"<tool_use_error>|The user doesn't want|\[Request interrupted|(?:User|Tool use) rejected"
)
_REFUSED = re.compile(r"PreToolUse:|Hook PreToolUse|Permission (?:to use|for this)")


@dataclass(frozen=True)
class Step:
    session: Session
    at: float
    # How many rows the transcript holds at this point.
    written: int
    # `start`, `prompt`, `notice`, `said`, `call`, `success`, `failure`, `compaction` or `end`.
    kind: str
    id: str = ""
    text: str = ""
    command: str = ""
    branch: str = ""
    # The hook that the host fires, if any, and that hook's own fields.
    event: str = ""
    fields: dict[str, Any] = field(default_factory=dict)


def of(session: Session) -> Iterator[Step]:
    rows, calls = session.rows, dict[str, Row]()
    branch = next((row["gitBranch"] for row in rows[session.copied :] if row.get("gitBranch")), "")
    yield Step(
        session,
        session.began,
        session.copied,
        "start",
        session.id,
        branch=branch,
        event="SessionStart",
        fields={"source": "fork" if session.copied else "startup"},
    )
    own = [n for n in range(session.copied, len(rows)) if not rows[n].get("isSidechain")]
    turn_ends = _turn_ends(rows, own)
    for n in own:
        row = rows[n]
        branch = row.get("gitBranch") or branch
        # An assistant's row is written before its hooks fire, and any other row after them.
        written = n + (row.get("type") == "assistant")
        for found in _happenings(row, calls, ends_turn=n in turn_ends):
            found.setdefault("id", row.get("uuid") or f"{session.id}:{n}")
            yield Step(session, session.times[n], written, branch=branch, **found)
    yield Step(session, session.times[-1], len(rows), "end", event="SessionEnd", fields={"reason": "other"})


def _turn_ends(rows: list[Row], own: list[int]) -> set[int]:
    """The assistant's rows that neither it nor a tool's result follows."""
    spoken = [n for n in own if rows[n].get("type") in ("user", "assistant")]
    return {
        n
        for n, following in zip(spoken, [*(rows[n] for n in spoken[1:]), {}], strict=False)
        if following.get("type") != "assistant" and not _blocks(following, "tool_result")
    }


def _happenings(row: Row, calls: dict[str, Row], *, ends_turn: bool) -> Iterator[dict[str, Any]]:
    attachment = row.get("attachment") or {}
    if row.get("subtype") == "compact_boundary":
        trigger = (row.get("compactMetadata") or {}).get("trigger", "auto")
        yield {"kind": "compaction", "event": "PreCompact", "fields": {"trigger": trigger}}
        yield {"kind": "start", "event": "SessionStart", "fields": {"source": "compact"}}
    elif (attachment.get("type"), attachment.get("commandMode")) == ("queued_command", "prompt"):
        yield from _submitted(_text(attachment.get("prompt")))
    elif row.get("type") == "assistant":
        if said := _text(_blocks(row, "text")):
            stop = {"event": "Stop", "fields": {"last_assistant_message": said, "stop_hook_active": False}}
            yield {"kind": "said", "text": said, **(stop if ends_turn else {})}
        for block in _blocks(row, "tool_use"):
            calls[block["id"]] = block
            yield {"kind": "call", "text": _outline(block), "event": "PreToolUse", "fields": _call(block)}
    elif results := _blocks(row, "tool_result"):
        for block in results:
            call = calls.pop(block.get("tool_use_id", ""), {})
            # After any other tool a hook only captures, and the transcript brings the same text.
            if call.get("name") == "Bash":
                yield from _shell_result(call, block)
    elif row.get("type") == "user" and not (row.get("isMeta") or row.get("isCompactSummary")):
        yield from _submitted(_text(_blocks(row, "text")))


def _submitted(text: str) -> Iterator[dict[str, Any]]:
    opening = text.lstrip()
    if not opening or opening.startswith(_NOT_SUBMITTED):
        return
    # A command of the user's own opens with this tag, and a built-in one, which fires no hook, with its name.
    if opening.startswith("<command-message>") and (command := _COMMAND.search(text)):
        text = f"{command[1]} {command[2] or ''}".strip()
    kind = "notice" if opening.startswith(_NOT_TYPED) else "prompt"
    yield {"kind": kind, "text": text, "event": "UserPromptSubmit", "fields": {"prompt": text}}


def _shell_result(call: Row, result: Row) -> Iterator[dict[str, Any]]:
    output, command = _text(result.get("content")), str(call["input"].get("command", ""))
    if not result.get("is_error"):
        response = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        fields = {**_call(call), "tool_response": response}
        yield {"kind": "success", "event": "PostToolUse", "fields": fields}
    elif not _NEVER_RAN.match(output):
        yield {
            "kind": "failure",
            "id": call["id"],
            "text": output,
            "command": command,
            "event": "" if _REFUSED.match(output) else "PostToolUseFailure",
            "fields": {**_call(call), "error": output, "is_interrupt": False},
        }


def _call(block: Row) -> dict[str, Any]:
    return {"tool_name": block["name"], "tool_input": block["input"], "tool_use_id": block["id"]}


def _outline(call: Row) -> str:
    arguments = call["input"]
    subject = arguments.get("command") or arguments.get("file_path") or next(iter(arguments.values()), "")
    return f"{call['name']}: {subject}"


def _blocks(row: Row, kind: str) -> list[Row]:
    content = (row.get("message") or {}).get("content") or []
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [block for block in blocks if block.get("type") == kind]


def _text(content: str | list[Row] | None) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or [] if block.get("text"))
