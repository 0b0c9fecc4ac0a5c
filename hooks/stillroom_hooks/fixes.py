"""After a command fails: ask whether this error has had a fix."""

from __future__ import annotations

from stillroom_events.errors import StillroomError
from stillroom_hooks.session import Session

TRIGGER = "tool_failure"
_EACH_END = 20_000


def known_fix(session: Session, error: str, agent_id: str | None) -> str:
    """Return the text to inject, which is usually empty."""
    if session.excluded or not session.config.flag("interject_on_tool", True):
        session.skipped("interject", "excluded" if session.excluded else "disabled", trigger=TRIGGER)
        return ""
    if len(error) > 2 * _EACH_END:
        error = f"{error[:_EACH_END]}\n{error[-_EACH_END:]}"
    # The worker refuses half a surrogate pair, which hosts produce by cutting text.
    error = error.encode(errors="replace").decode()
    try:
        answer = session.ask("known-fix", {"error": error, "agent": agent_id})
    except StillroomError as problem:
        session.skipped("interject", "mempalace_unavailable", trigger=TRIGGER, detail=str(problem))
        return ""
    return str(answer["text"])
