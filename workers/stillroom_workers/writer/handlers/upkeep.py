"""Handlers that tend the palace and sum it up."""

import time

from stillroom_events.operations import upkeep as declared
from stillroom_palace.store import backlog
from stillroom_palace.upkeep import closets, standing
from stillroom_palace.upkeep.timeline import history
from stillroom_workers.writer import upkeep
from stillroom_workers.writer.handlers.call import Call, handles

# What was filed a moment ago is worth waiting for. The backlog of an import is not.
_SETTLE_S, _FEW_VECTORS = 15.0, 200


@handles(declared.GARDEN)
def garden(call: Call, request: declared.Garden) -> declared.Gardened:
    worker, wing = call.worker, request.wing or call.wing()
    _let_chores_settle(call)
    result = upkeep.tend(worker, request.model_copy(update={"wing": wing}), call.report)
    if not (result.timed_out or request.room) and (
        not wing or {*worker.palace.catalog.wing_sizes()} == {wing}
    ):
        worker.timetable.succeeded("garden", worker.clock())
    result.warnings += call.unknown(wing, request.room)
    return result


@handles(declared.CLOSET)
def closet(call: Call, request: declared.Closet) -> declared.Summary:
    wing = request.wing or call.wing()
    with call.worker.foreground.reading(), call.worker.palace.database.reading() as db:
        summary = closets.read(db, wing, request.room)
    summary.warnings += call.unknown(wing, request.room)
    return summary


@handles(declared.TIMELINE)
def timeline(call: Call, request: declared.Timeline) -> declared.History:
    palace, wing = call.worker.palace, request.wing or call.wing()
    with call.worker.foreground.reading(), palace.database.reading() as db:
        found = history(db, [wing] if wing else palace.catalog.wing_sizes(), request)
    found.warnings += call.unknown(wing)
    return found


@handles(declared.DECAY)
def decay(call: Call, request: declared.Decay) -> declared.Decayed:
    call.worker.uses.store()
    result = upkeep.decay(call.worker)
    call.worker.timetable.succeeded("decay", call.worker.clock())
    return result


@handles(declared.RATE)
def rate(call: Call, request: declared.Rate) -> declared.Standing:
    return standing.rate(call.worker.palace, request.drawer_id, request.rating, call.worker.clock())


@handles(declared.PIN)
def pin(call: Call, request: declared.Pin) -> declared.Standing:
    return standing.pin(call.worker.palace, request.drawer_id, pinned=True)


@handles(declared.UNPIN)
def unpin(call: Call, request: declared.Unpin) -> declared.Standing:
    return standing.pin(call.worker.palace, request.drawer_id, pinned=False)


def _let_chores_settle(call: Call) -> None:
    worker, deadline = call.worker, time.monotonic() + _SETTLE_S
    while time.monotonic() < deadline:
        with worker.palace.database.reading() as db:
            vectors = 0 if worker.model.failure else backlog.count(db)
        if vectors > _FEW_VECTORS or (not vectors and worker.curation.settled):
            return
        time.sleep(0.05)
