"""Handlers of the curator agent's list."""

from stillroom_events.operations import curator as declared
from stillroom_palace.knowledge.curation import awaiting
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.writer.handlers.call import Call, handles

# A hook asks for the list just after it has queued the turn's last words.
_CATCH_UP_S = 0.8


@handles(declared.CURATOR_LIST)
def curator_list(call: Call, request: declared.CuratorList, queue: JobQueue) -> declared.Awaiting:
    queue.await_captures(_CATCH_UP_S)
    wing = request.wing or call.wing(request.project) or ""
    with call.palace.database.reading() as db:
        return awaiting.sessions(db, wing, request.limit)


@handles(declared.CURATOR_FETCH)
def curator_fetch(call: Call, request: declared.CuratorFetch) -> declared.Dialogue:
    with call.palace.database.reading() as db:
        return awaiting.dialogue(db, request.session, request.max_chars)


@handles(declared.CURATOR_CLEAR)
def curator_clear(call: Call, request: declared.CuratorClear) -> declared.Cleared:
    wing = request.wing or call.wing() or ""
    with call.palace.database.writing() as db:
        if request.session:
            session_ids = [request.session]
        else:
            session_ids = [session.session_id for session in awaiting.sessions(db, wing).sessions]
        for session_id in session_ids:
            awaiting.clear(db, session_id, request.through)
    return declared.Cleared(cleared=len(session_ids))
