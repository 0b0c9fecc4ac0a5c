"""The briefing that opens a session."""

from __future__ import annotations

import os

from stillroom_events import deadlines
from stillroom_events.errors import StillroomError, WorkerUnavailable
from stillroom_events.home import palace_mark
from stillroom_events.home.config import RELAY_GONE
from stillroom_events.wire import jobs, spool
from stillroom_hooks.actions.coordination import with_project_context
from stillroom_hooks.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def briefing(session: Session) -> str:
    """Return the text to inject, which is empty if there is nothing to say."""
    if session.excluded:
        session.skipped("briefing", "excluded")
        return ""
    return with_project_context(session, lambda arguments, settings: _recalled(session, arguments, settings))


def _recalled(session: Session, arguments: dict[str, Any], settings: dict[str, int]) -> dict[str, Any]:
    briefing = _asked(session, arguments, settings)
    # The worker's notices come only with memories, and a home that was a relay may have none.
    if session.config.was_relay and not briefing.get("text"):
        return {**briefing, "text": f"Stillroom warning: {RELAY_GONE}."}
    return briefing


def _asked(session: Session, arguments: dict[str, Any], settings: dict[str, int]) -> dict[str, Any]:
    has_palace = session.wake_worker() or os.path.exists(session.home.palace)
    if not has_palace and not spool.waiting(session.home, jobs.LIVE):
        session.skipped("briefing", "no_content")
        return {}
    try:
        return session.ask("wake-up", arguments, start_s=deadlines.COLD_START_S, settings=settings)
    except StillroomError as error:
        is_damaged = palace_mark.damage(session.home)
        if not (is_damaged or isinstance(error, WorkerUnavailable)):
            raise
        session.skipped("briefing", "mempalace_unavailable", detail=str(error))
        return {"text": f"Stillroom warning: {palace_mark.DAMAGED}."} if is_damaged else {}
