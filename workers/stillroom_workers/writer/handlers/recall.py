"""Handlers that read the palace."""

import time

from stillroom_events.errors import NotFound
from stillroom_events.operations import recall as declared
from stillroom_palace.handoff import account
from stillroom_palace.knowledge.calls.gone_files import GoneFiles
from stillroom_palace.recall.briefing import waking
from stillroom_palace.recall.briefing.compose import Assembled
from stillroom_palace.recall.search import asking
from stillroom_palace.store import drawers
from stillroom_palace.store.queries import ids
from stillroom_workers.models.loaded import Models
from stillroom_workers.postgres.sharing import Sharing
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.writer.handlers.call import Call, handles
from stillroom_workers.writer.health import Health
from stillroom_workers.writer.upkeep import Uses

# After `/clear`, the new session starts while the last words of the old one are still queued.
_CATCH_UP_S = 0.8


@handles(declared.SEARCH)
def search(call: Call, request: declared.Search, models: Models, sharing: Sharing) -> declared.Found:
    embedder, reranker = models.for_search()
    with call.foreground.reading():
        found = asking.search(call.palace, request, call.project(), embedder, reranker)
    sharing.widen(request, found, call.settings.exclude, embedder, reranker)
    found.warnings += models.embedding.warnings() + (models.reranker.warnings() if models.reranker else [])
    return found


@handles(declared.GET)
def get(call: Call, request: declared.Get, uses: Uses, sharing: Sharing) -> declared.Opened:
    try:
        with call.palace.database.reading() as db:
            opened = drawers.with_neighbours(db, request.drawer_id, request.neighbours)
            GoneFiles(db).mark([*opened.before, opened.drawer, *opened.after])
    except NotFound:
        with call.palace.database.reading() as db:
            unknown = ids.unknown(db, "drawer", request.drawer_id)
        return sharing.open(request, call.settings.exclude, unknown)
    if not call.envelope.read_only:
        uses.note([opened.drawer.drawer_id])
    return opened


@handles(declared.WAKE_UP)
def wake_up(call: Call, request: declared.WakeUp, queue: JobQueue, health: Health) -> declared.Briefing:
    deadline = time.monotonic() + _CATCH_UP_S
    with call.foreground.reading():
        queue.await_captures(_CATCH_UP_S)
        project = call.project(request.project)
        assembled = waking.brief(call.palace, request, project, call.settings, health.notices(), deadline)
        if wing := assembled.briefing.wing:
            with call.palace.database.reading() as db:
                assembled.briefing.known_sessions = account.on_record(db, wing, request.handed_off)
    if request.session and assembled.briefing.drawer_ids:
        with call.context(request.session) as context:
            context.shown += assembled.briefing.drawer_ids
    if request.session and call.settings.emits("briefing"):
        _log_briefing(call, request.session, assembled)
    return assembled.briefing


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
