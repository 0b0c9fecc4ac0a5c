"""The briefing that opens a session."""

from __future__ import annotations

import os

from stillroom_events import jobs, spool
from stillroom_events.errors import WorkerUnavailable
from stillroom_hooks.coordination import with_project_context
from stillroom_hooks.session import Session

# After a reboot the first session waits for the worker once; without that it would go unbriefed.
COLD_START_S = 6.5


def briefing(session: Session) -> str:
    """Return the text to inject, which is empty if there is nothing to say."""
    if session.excluded:
        session.skipped("briefing", "excluded")
        return ""
    return with_project_context(session, lambda settings: _recalled(session, settings))


def _recalled(session: Session, settings: dict[str, int]) -> str:
    has_palace = (
        session.wake_worker() or session.config.text("server_url") or os.path.exists(session.home.palace)
    )
    if not has_palace and not spool.waiting(session.home, jobs.LIVE):
        session.skipped("briefing", "no_content")
        return ""
    try:
        return str(session.ask("wake-up", {}, start_s=COLD_START_S, settings=settings)["text"])
    except WorkerUnavailable as error:
        session.skipped("briefing", "mempalace_unavailable", detail=str(error))
        return ""
