"""The handler that lists, closes and reopens open work."""

from stillroom_events.operations.open_work import OPEN_WORK, LeftOpen, OpenWork
from stillroom_palace.knowledge.curation import passes
from stillroom_palace.recall.briefing import open_work
from stillroom_palace.recall.briefing.items import Scope
from stillroom_workers.writer.handlers.call import Call, handles


@handles(OPEN_WORK)
def list_or_close(call: Call, request: OpenWork) -> LeftOpen:
    database, wing = call.palace.database, request.wing or call.wing(request.project)
    while passes.read_new(call.palace):
        call.pause()
    typed = request.close or request.reopen
    with database.reading() as db:
        found = open_work.found(Scope(db, wing), old_too=request.all or bool(typed)) if wing else []
    if typed:
        found, change = open_work.named(found, typed), open_work.close if request.close else open_work.reopen
        with database.writing() as db:
            for left in found:
                change(db, left)
    with database.reading() as db:
        items = [open_work.described(db, left) for left in found]
    listed = [item for item in items if request.all or typed or not item.closed]
    listed.sort(key=lambda item: item.authored_at, reverse=True)
    return LeftOpen(wing=wing, items=listed, warnings=call.unknown(wing))
