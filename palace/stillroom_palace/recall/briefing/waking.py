"""Briefing a session that starts now, with what was said a moment ago."""

import math
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress

from stillroom_events.home.project import current_branch
from stillroom_events.operations.recall import WakeUp
from stillroom_events.settings import Settings
from stillroom_palace.knowledge import redating
from stillroom_palace.knowledge.curation import passes, supersession
from stillroom_palace.knowledge.graph import activity
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.knowledge.lessons import standing
from stillroom_palace.palace import Palace
from stillroom_palace.recall.briefing import sessions
from stillroom_palace.recall.briefing.compose import Assembled, compose
from stillroom_palace.recall.briefing.items import Scope
from stillroom_palace.store import wings

# Enough for the last words of the session before. An import's backlog is left to the background.
_READING_S = 0.1
# Enough for a briefing to hold something, if there is anything.
_AMPLE_TOKENS = 1000


def brief(
    palace: Palace,
    request: WakeUp,
    project: str,
    settings: Settings,
    notices: Sequence[str] = (),
    deadline: float = math.inf,
) -> Assembled:
    """Catching up ends at `deadline`."""
    # The clock may just have been corrected. A full disk is no reason to go without a briefing.
    with suppress(sqlite3.OperationalError):
        redating.catch_up(palace)
    for derivation in (passes, activity):
        derivation.read_until(palace, min(deadline, time.monotonic() + _READING_S))
    with palace.database.reading() as db:
        own = wings.find(db, project)
    wing = request.wing or own
    folder = project if wing == own else None
    branch = current_branch(folder) if folder else None
    for weighed in filter(None, (wing, everywhere.WING)):
        supersession.weigh_if_quick(palace, weighed)
    assembled = compose(
        palace,
        wing,
        tokens=settings.briefing_tokens,
        session_id=request.session,
        notices=notices,
        weight=settings.briefing_importance_weight,
        branch=branch,
        folder=folder,
    )
    if not assembled.briefing.text:
        cramped = _lack_of_room(palace, settings.briefing_tokens, wing, request.session)
        assembled.briefing.warnings += cramped or _nothing_to_act_on(palace, wing, branch)
    if request.session and assembled.lessons:
        standing.note_told(palace, assembled.lessons, request.session)
    return assembled


def _lack_of_room(palace: Palace, tokens: int, wing: str | None, session_id: str | None) -> list[str]:
    """Return a warning if it is the budget that leaves a briefing empty."""
    if not tokens:
        return ["the setting `briefing_tokens` is 0, which turns the briefing off"]
    if tokens < _AMPLE_TOKENS:
        ample = compose(palace, wing, tokens=_AMPLE_TOKENS, session_id=session_id, notices=[])
        if ample.briefing.text:
            return ["this project has memories, but the setting `briefing_tokens` leaves no room for any"]
    return []


def _nothing_to_act_on(palace: Palace, wing: str | None, branch: str | None) -> list[str]:
    """Return a warning if there is history, since an empty briefing would look like a failed import."""
    with palace.database.reading() as db:
        if not (wing and sessions.recent(Scope(db, wing))):
            return []
    where = f" on the branch {branch!r}" if branch else ""
    return [f"past sessions left nothing for a new one{where} to act on; `stillroom show` lists them"]
