"""The event log's line format, shared by hooks and by the worker's structlog pipeline."""

from __future__ import annotations

import os
import time

from stillroom_events import quickjson
from stillroom_events.home import Home, file_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The names that readers of the MemPalace bundle's log already filter by.
HOOK_NAMES = {
    "capture": "mempalace-capture",
    "briefing": "mempalace-briefing",
    "interject": "mempalace-interject",
    "coordination": "project-context",
    "tool": "tool-mempalace",
}
WORKER_LOG = "worker"
_PREVIEW_CHARS = 100


def preview(text: str | None) -> str | None:
    if text is None:
        return None
    first_line, newline, _ = text[:_PREVIEW_CHARS].partition("\n")
    if newline:
        return f"{first_line}..."
    return text if len(text) <= _PREVIEW_CHARS else f"{text[: _PREVIEW_CHARS - 3]}..."


def record(
    hook: str, event: str, session_id: str | None, ok: bool, text: str | None, data: dict[str, Any]
) -> dict[str, Any]:
    """Build one event. `text` must already be masked."""
    now = time.time()
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now))
    return {
        "v": 1,
        "ts": f"{stamp}.{int(now % 1 * 1e6):06d}+00:00",
        "sid": session_id or os.environ.get("AMPLIFIER_SESSION_ID") or f"pid_{os.getpid()}_{stamp[:10]}",
        "hook": HOOK_NAMES.get(hook, hook),
        "event": event,
        "ok": ok,
        "preview": preview(text),
        "data": data,
    }


def session_log(home: Home, session_id: str) -> str:
    return os.path.join(home.events, f"{file_name(session_id)}.jsonl")


def append(home: Home, event: dict[str, Any]) -> None:
    """Add an event in a single write, so that concurrent writers never interleave their lines."""
    try:
        home.folder("events")
        descriptor = os.open(session_log(home, event["sid"]), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, quickjson.dumps(event) + b"\n")
        finally:
            os.close(descriptor)
    except OSError:
        pass  # A full disk must not also fail the work that was being logged.
