"""Handlers that read the palace."""

import sqlite3
import time
from contextlib import suppress

from stillroom_events.home.project import current_branch
from stillroom_events.operations.recall import (
    GET,
    SEARCH,
    WAKE_UP,
    Briefing,
    Found,
    Get,
    Opened,
    Search,
    WakeUp,
)
from stillroom_palace.handoff import account
from stillroom_palace.knowledge import curation, redating
from stillroom_palace.knowledge.curation import supersession
from stillroom_palace.knowledge.graph import activity
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.knowledge.lessons import standing
from stillroom_palace.recall.briefing.compose import Assembled, compose
from stillroom_palace.recall.search import search as retrieval
from stillroom_palace.store import drawers
from stillroom_workers.models.embedding import EmbedderFailed
from stillroom_workers.models.loaded import Models
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.writer.handlers.call import Call, handles
from stillroom_workers.writer.health import Health
from stillroom_workers.writer.upkeep import Uses

# After `/clear`, the new session starts while the last words of the old one are still queued.
_CATCH_UP_S = 0.8
# Enough for those last words. The backlog of an import is left to the background.
_READING_S = 0.1
# Enough for a briefing to hold something, if there is anything.
_AMPLE_TOKENS = 1000


@handles(SEARCH)
def search(call: Call, request: Search, models: Models) -> Found:
    embedder, reranker = models.for_search()
    with call.foreground.reading():
        wing = request.wing or (None if request.all or request.session else call.wing())
        try:
            found = retrieval.search(call.palace, request, wing, embedder, reranker)
        except EmbedderFailed as error:
            found = retrieval.search(call.palace, request, wing, None, reranker)
            found.warnings.append(f"{error}, so search uses keywords only")
    found.warnings += call.palace.index.warnings() + call.unknown(wing)
    found.warnings += models.embedding.warnings() + (models.reranker.warnings() if models.reranker else [])
    return found


@handles(GET)
def get(call: Call, request: Get, uses: Uses) -> Opened:
    with call.palace.database.reading() as db:
        opened = drawers.with_neighbours(db, request.drawer_id, request.neighbours)
    if not call.envelope.read_only:
        uses.note([opened.drawer.drawer_id])
    return opened


@handles(WAKE_UP)
def wake_up(call: Call, request: WakeUp, queue: JobQueue, health: Health) -> Briefing:
    deadline = time.monotonic() + _CATCH_UP_S
    with call.foreground.reading():
        queue.await_captures(_CATCH_UP_S)
        # The clock may just have been corrected. A full disk is no reason to go without a briefing.
        with suppress(sqlite3.OperationalError):
            redating.catch_up(call.palace)
        curation.read_until(call.palace, min(deadline, time.monotonic() + _READING_S))
        own = call.wing(request.project)
        wing = request.wing or own
        folder = call.project(request.project) if wing == own else None
        activity.read_until(call.palace, min(deadline, time.monotonic() + _READING_S))
        for weighed in filter(None, (wing, everywhere.WING)):
            supersession.weigh_if_quick(call.palace, weighed)
        assembled = compose(
            call.palace,
            wing,
            tokens=call.settings.briefing_tokens,
            session_id=request.session,
            notices=health.notices(),
            weight=call.settings.briefing_importance_weight,
            branch=current_branch(folder) if folder else None,
            folder=folder,
        )
        if wing:
            with call.palace.database.reading() as db:
                assembled.briefing.known_sessions = account.on_record(db, wing, request.handed_off)
        if not assembled.briefing.text:
            assembled.briefing.warnings += _lack_of_room(call, wing, request.session)
    if request.session and assembled.briefing.drawer_ids:
        with call.context(request.session) as context:
            context.shown += assembled.briefing.drawer_ids
    if request.session and assembled.lessons:
        standing.note_told(call.palace, assembled.lessons, request.session)
    if request.session and call.settings.emits("briefing"):
        _log_briefing(call, request.session, assembled)
    return assembled.briefing


def _lack_of_room(call: Call, wing: str | None, session_id: str | None) -> list[str]:
    """Return a warning if it is the budget that leaves a briefing empty."""
    tokens = call.settings.briefing_tokens
    if not tokens:
        return ["the setting `briefing_tokens` is 0, which turns the briefing off"]
    if tokens < _AMPLE_TOKENS:
        ample = compose(call.palace, wing, tokens=_AMPLE_TOKENS, session_id=session_id, notices=[])
        if ample.briefing.text:
            return ["this project has memories, but the setting `briefing_tokens` leaves no room for any"]
    return []


def _log_briefing(call: Call, session_id: str, assembled: Assembled) -> None:
    briefing = assembled.briefing
    if not briefing.text:
        reason = "no_content" if call.settings.briefing_tokens else "disabled"
        call.events.emit("briefing", "briefing_skipped", session_id, ok=False, reason=reason)
        return
    call.events.emit(
        "briefing",
        "briefing_assembled",
        session_id,
        project=briefing.wing,
        section_count=sum(line.startswith("#") for line in briefing.text.splitlines()),
        token_estimate=briefing.token_estimate,
        results_fetched=assembled.fetched,
        results_after_rerank=assembled.kept,
        importance_weight=call.settings.briefing_importance_weight,
        memory_ids=briefing.drawer_ids,
    )
