"""Capture: put what a session said and did on the queue, masked."""

from __future__ import annotations

import os
import time

from stillroom_events.entrypoints import is_headless
from stillroom_events.home import file_name
from stillroom_events.home.pauses import Pauses
from stillroom_events.home.project import current_branch
from stillroom_events.masking import mask, mask_fields
from stillroom_events.masking.outputs import TARGET_FIELDS
from stillroom_events.masking.repeats import Fingerprints, without
from stillroom_events.wire import channel, jobs
from stillroom_hooks.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

# Masking more than this would be felt, and the worker finds it in the transcript anyway.
_LEFT_TO_TRANSCRIPT = 250_000


def said(role: str, text: str) -> dict[str, Any]:
    return {"type": "message", "role": role, "text": text}


def used_tool(call_id: str, name: str, arguments: object, output: str, *, failed: bool) -> dict[str, Any]:
    return {"type": "tool", "id": call_id, "name": name, "input": arguments, "text": output, "failed": failed}


def note_excluded(session: Session, *, starting: bool) -> None:
    """Keep the worker from picking up this session, even once its project is no longer excluded."""
    # Truncating renews the mark's time, by which it is pruned.
    with open(os.path.join(session.home.folder("excluded"), file_name(session.id)), "wb"):
        pass
    # The worker cannot see a session's own settings, and the session may be resumed or forked without them.
    if "exclude" in session.config.overrides:
        Pauses(session.home).note_session(session.id, paused=True, starting=starting)


def may_capture(session: Session, *, starting: bool = False) -> bool:
    """Tell whether this session may be captured now, and log the reason if not."""
    if session.excluded:
        note_excluded(session, starting=starting)
        session.skipped("capture", "excluded")
        return False
    pauses, paused = Pauses(session.home), session.config.flag("paused")
    pauses.note_session(session.id, paused=paused, starting=starting)
    if paused or pauses.active:
        session.skipped("capture", "paused")
        return False
    return True


def capture(
    session: Session,
    happenings: Sequence[dict[str, Any]] = (),
    *,
    transcripts: Sequence[str] = (),
    agent_id: str | None = None,
    ended: bool = False,
    cwd: str = "",
) -> None:
    """Enqueue the transcripts by reference, and as text what they may not hold yet."""
    if not may_capture(session):
        return
    if session.config.items("exclude") and any(happening["type"] == "tool" for happening in happenings):
        from stillroom_hooks.actions.screening import screened

        happenings = screened(session, happenings, cwd or session.project)
    if any(os.path.isfile(path) for path in transcripts):
        happenings = [happening for happening in happenings if not _is_left_to_transcript(happening)]
    fingerprints = Fingerprints(session.home, session.id)
    job = {
        "host": session.host,
        "session_id": session.id,
        "agent_id": agent_id,
        "project": session.project,
        "at": time.time(),
        "transcripts": list(transcripts),
        "happenings": [_masked(happening, fingerprints) for happening in happenings],
        "ended": ended,
        "emit_events": session.config.emits("capture"),
    }
    fingerprints.expire(ended=ended)
    if happenings:
        job["branch"] = mask(current_branch(session.project) or "") or None
        # Another host that was started from Claude Code inherits the variable.
        job["headless"] = session.host == "claude-code" and is_headless(
            os.getenv("CLAUDE_CODE_ENTRYPOINT", "")
        )
    if "exclude" in session.config.overrides:
        job["exclude"] = session.config.items("exclude")
    if ended:
        job["handoff"] = session.config.flag("handoff_on_end")
        job["handoff_emit_events"] = session.config.emits("coordination")
    address = jobs.address_for(session.home, session.config)
    backend = jobs.enqueue(session.home, address, jobs.LIVE, "capture", job)
    if session.wake_worker() and backend == "spool":
        channel.nudge(session.home)


def _is_left_to_transcript(happening: dict[str, Any]) -> bool:
    # A hook may see only a reply's last block, and so not where a private passage began.
    may_be_private = happening.get("role") == "assistant" and "</private>" in happening["text"].lower()
    return may_be_private or len(str(happening)) >= _LEFT_TO_TRANSCRIPT


def _masked(happening: dict[str, Any], fingerprints: Fingerprints) -> dict[str, Any]:
    found: set[str] = set()
    masked, target = dict(happening), ""
    if "input" in happening:
        fields = masked["input"] = mask_fields(happening["input"], found)
        if isinstance(fields, dict):
            target = next((fields[name] for name in TARGET_FIELDS if isinstance(fields.get(name), str)), "")
    masked["text"] = mask(happening["text"], happening.get("role", "tool"), found, target)
    known = fingerprints.found_in("\n".join([*_strings(masked), *found]))
    fingerprints.add(found - known)
    if values := found | known:
        masked |= {name: _without(masked[name], values) for name in ("text", "input") if name in masked}
    return masked


def _strings(value: object) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _strings(item)
        ]
    return [value] if isinstance(value, str) else []


def _without(value: object, secrets: set[str]) -> object:
    if isinstance(value, dict):
        return {name: _without(item, secrets) for name, item in value.items()}
    if isinstance(value, list):
        return [_without(item, secrets) for item in value]
    return without(value, secrets) if isinstance(value, str) else value
