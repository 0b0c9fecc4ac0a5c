"""Handlers that say which wing a project has."""

from stillroom_events.errors import StillroomError
from stillroom_events.operations.wings import WING_MERGE, WING_USE, WingMerge, WingMerged, WingUse, WingUsed
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.model.entries import well_formed
from stillroom_palace.sharing import joining
from stillroom_palace.store import former_wings, wings
from stillroom_palace.transfer.joining import merging
from stillroom_workers.runtime.chores import Chores
from stillroom_workers.writer.handlers.call import Call, handles


@handles(WING_MERGE)
def wing_merge(call: Call, request: WingMerge, chores: Chores) -> WingMerged:
    palace, source, into = call.palace, well_formed(request.source), well_formed(request.into)
    with palace.database.reading() as db:
        # A wing may take back a name that it had.
        if (now := former_wings.current(db, into)) != source:
            into = now
    drawers = call.patiently(lambda: merging.merge(palace, source, into))
    chores.wake()
    return WingMerged(source=source, into=into, drawers=drawers)


@handles(WING_USE)
def wing_use(call: Call, request: WingUse) -> WingUsed:
    if request.name == everywhere.WING:
        raise StillroomError(f"{everywhere.WING} is told to every project, and cannot be one project's wing")
    previous = call.wing()
    with call.palace.database.writing() as db:
        name = former_wings.current(db, well_formed(request.name))
        known = wings.spelled(db, name)
        folder = wings.tie(db, call.project(), known or name)
        joining.choose(db, known or name)
    return WingUsed(wing=known or name, folder=folder, previous=previous, is_new=known is None)
