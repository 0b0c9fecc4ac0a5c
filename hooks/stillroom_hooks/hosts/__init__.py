"""A host is one declaration, in a module of its own: its events, how to read them, and its form of reply."""

from __future__ import annotations

import os

from stillroom_events.errors import StillroomError
from stillroom_events.wire.captures import Fields, Happening

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Payload = dict[str, Any]

# The moments of a session, onto which a host maps its events.
START, PROMPT, BEFORE_TOOL, AFTER_TOOL = "start", "prompt", "before_tool", "after_tool"
STOP, COMPACTION, END = "stop", "compaction", "end"


class Event(Fields):
    """What a payload says, in no host's words."""

    session_id: str
    project: str
    cwd: str = ""
    # The session's own comes first.
    transcripts: tuple[str, ...] = ()
    # Set inside a subagent.
    agent_id: str | None = None
    # Of a start: "startup" in a new process of the host, "fork", "compact", or anything else.
    source: str = ""
    # The prompt, the tool's use, or the last reply.
    happening: Happening | None = None
    # The happening is only recalled for, and filed from the transcript: a call with no id would be stored twice.
    left_to_transcript: bool = False
    # The tool is a shell command, and nobody interrupted it.
    is_command: bool = False
    # What is replied reaches the model. Otherwise nothing is recalled, since it would count as shown.
    heard: bool = True
    # A program started the session, and not a person.
    headless: bool = False
    # Of a stop: a hook's reply forced this turn.
    forced: bool = False
    # Of a stop: the name by which the model can start the curator, if it can.
    curator: str = ""


class Host(Fields):
    name: str
    # The events to wire, each with its moment. Without a BEFORE_TOOL, its reminders come after the tool.
    events: dict[str, str]
    # Given an event's name and payload. None leaves the event alone.
    read: Callable[[str, Payload], Event | None]
    # Given an event's name, text for the model and a notice for the user, of which one may be empty.
    reply: Callable[[str, str, str], Payload | None]
    # The moments after which the next prompt brings the briefing: START, COMPACTION or both.
    briefs_late: tuple[str, ...] = ()
    # What a compaction adds to the transcript, where no event reports one. The next prompt brings the briefing.
    compaction_mark: bytes = b""
    # Text for the model is cut to this size, where the host would cut it worse.
    most_bytes: int | None = None


def named(name: str) -> Host:
    """Load one of `HOSTS`, and no other."""
    host: Host = __import__(f"{__name__}.{name.replace('-', '_')}", fromlist=["HOST"]).HOST
    return host


def hook_specific(name: str, context: str, notice: str) -> Payload:
    """Claude Code's form of reply, which other hosts have adopted."""
    output = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}} if context else {}
    return {**output, "systemMessage": notice} if notice else output


def text(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def required(payload: Payload, key: str) -> str:
    if not (value := text(payload, key)):
        raise StillroomError(f"the payload has no {key}")
    return value


def paths(payload: Payload, *keys: str) -> tuple[str, ...]:
    return tuple(os.path.abspath(os.path.expanduser(path)) for key in keys if (path := text(payload, key)))
