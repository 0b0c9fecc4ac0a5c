"""Handlers of the curator agent's list."""

from stillroom_events.operations.curator import (
    CURATOR_CLEAR,
    CURATOR_FETCH,
    CURATOR_LIST,
    Awaiting,
    Cleared,
    CuratorClear,
    CuratorFetch,
    CuratorList,
    Dialogue,
)
from stillroom_palace.knowledge.curation import awaiting
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.writer.handlers.call import Call, handles

# A hook asks for the list just after it has queued the turn's last words.
_CATCH_UP_S = 0.8


@handles(CURATOR_LIST)
def curator_list(call: Call, request: CuratorList, queue: JobQueue) -> Awaiting:
    queue.await_captures(_CATCH_UP_S)
    wing = request.wing or call.wing(request.project) or ""
    with call.palace.database.reading() as db:
        return awaiting.sessions(db, wing, request.limit)


@handles(CURATOR_FETCH)
def curator_fetch(call: Call, request: CuratorFetch) -> Dialogue:
    with call.palace.database.reading() as db:
        return awaiting.dialogue(db, request.session, request.max_chars)


@handles(CURATOR_CLEAR)
def curator_clear(call: Call, request: CuratorClear) -> Cleared:
    wing = request.wing or call.wing() or ""
    with call.palace.database.writing() as db:
        if request.session:
            session_ids = [request.session]
        else:
            session_ids = [session.session_id for session in awaiting.sessions(db, wing).sessions]
        for session_id in session_ids:
            awaiting.clear(db, session_id, request.through)
    return Cleared(cleared=len(session_ids))
