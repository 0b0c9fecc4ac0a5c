"""Handlers that read the palace."""

import time

from stillroom_events import jobs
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
from stillroom_palace.briefing.compose import compose
from stillroom_palace.curation import statements
from stillroom_palace.retrieval import search as retrieval
from stillroom_palace.store import drawers
from stillroom_workers import contexts, health
from stillroom_workers.handlers.call import Call, handles

_MODEL_LOAD_S = 12.0
# After `/clear`, the new session starts while the last words of the old one are still queued.
_CATCH_UP_S = 0.8


@handles(SEARCH)
def search(call: Call, request: Search) -> Found:
    worker = call.worker
    embedder = worker.model.ready(_MODEL_LOAD_S)
    reranker = worker.reranker.ready(_MODEL_LOAD_S) if worker.reranker else None
    with worker.foreground.reading():
        wing = request.wing or (None if request.all or request.session else call.wing())
        found = retrieval.search(worker.palace, request, wing, embedder, reranker)
    if wing and wing not in worker.palace.catalog.wings:
        found.warnings.append(f"there is no wing {wing!r}; `stillroom status` lists them")
    found.warnings += worker.model.warnings() + (worker.reranker.warnings() if worker.reranker else [])
    return found


@handles(GET)
def get(call: Call, request: Get) -> Opened:
    with call.worker.palace.database.reading() as db:
        return drawers.with_neighbours(db, request.drawer_id, request.neighbours)


@handles(WAKE_UP)
def wake_up(call: Call, request: WakeUp) -> Briefing:
    worker, deadline = call.worker, time.monotonic() + _CATCH_UP_S
    with worker.foreground.reading():
        while (
            not worker.queue.redis_is_out
            and worker.queue.state([jobs.LIVE]).pending
            and time.monotonic() < deadline
        ):
            time.sleep(0.005)
        while statements.catch_up(worker.palace) and time.monotonic() < deadline:
            pass
        briefing = Briefing(text="", wing=None, drawer_ids=[], token_estimate=0)
        if wing := request.wing or call.wing(request.project):
            briefing = compose(
                worker.palace,
                wing,
                tokens=call.settings.briefing_tokens,
                session_id=request.session,
                notices=health.notices(worker),
            )
    if request.session and briefing.drawer_ids:
        with contexts.of(worker.home, request.session) as context:
            context.shown += briefing.drawer_ids
    if request.session and call.settings.emits("briefing"):
        _log_briefing(call, request.session, briefing)
    return briefing


def _log_briefing(call: Call, session_id: str, briefing: Briefing) -> None:
    if not briefing.text:
        reason = "no_content" if call.settings.briefing_tokens else "disabled"
        call.worker.events.emit("briefing", "briefing_skipped", session_id, ok=False, reason=reason)
        return
    call.worker.events.emit(
        "briefing",
        "briefing_assembled",
        session_id,
        project=briefing.wing,
        section_count=sum(line.startswith("#") for line in briefing.text.splitlines()),
        token_estimate=briefing.token_estimate,
        results_fetched=len(briefing.drawer_ids),
        results_after_rerank=len(briefing.drawer_ids),
        importance_weight=0.0,
        memory_ids=briefing.drawer_ids,
    )
