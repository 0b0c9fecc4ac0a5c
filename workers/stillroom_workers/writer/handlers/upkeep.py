"""Handlers that tend the palace and sum it up."""

import time

from stillroom_events.operations import upkeep as declared
from stillroom_palace.store import backlog
from stillroom_palace.upkeep import closets, standing
from stillroom_palace.upkeep.timeline import history
from stillroom_workers.writer.deriving import Deriving
from stillroom_workers.writer.handlers.call import Call, handles
from stillroom_workers.writer.upkeep import Upkeep, Uses

# What was filed a moment ago is worth waiting for. The backlog of an import is not.
_SETTLE_S, _FEW_VECTORS = 15.0, 200


@handles(declared.GARDEN)
def garden(call: Call, request: declared.Garden, upkeep: Upkeep, deriving: Deriving) -> declared.Gardened:
    wing = request.wing or call.wing()
    _let_chores_settle(call, deriving)
    result = upkeep.tend(request.model_copy(update={"wing": wing}), call.report)
    if not (result.timed_out or request.room) and (not wing or {*call.palace.catalog.wing_sizes()} == {wing}):
        upkeep.succeeded("garden")
    result.warnings += call.unknown(wing, request.room)
    return result


@handles(declared.CLOSET)
def closet(call: Call, request: declared.Closet) -> declared.Summary:
    wing = request.wing or call.wing()
    with call.foreground.reading(), call.palace.database.reading() as db:
        summary = closets.read(db, wing, request.room)
    summary.warnings += call.unknown(wing, request.room)
    return summary


@handles(declared.TIMELINE)
def timeline(call: Call, request: declared.Timeline) -> declared.History:
    palace, wing = call.palace, request.wing or call.wing()
    with call.foreground.reading(), palace.database.reading() as db:
        found = history(db, [wing] if wing else palace.catalog.wing_sizes(), request)
    found.warnings += call.unknown(wing)
    return found


@handles(declared.DECAY)
def decay(call: Call, request: declared.Decay, upkeep: Upkeep, uses: Uses) -> declared.Decayed:
    uses.store()
    result = upkeep.decay()
    upkeep.succeeded("decay")
    return result


@handles(declared.RATE)
def rate(call: Call, request: declared.Rate, upkeep: Upkeep) -> declared.Standing:
    return standing.rate(call.palace, request.drawer_id, request.rating, upkeep.clock())


@handles(declared.PIN)
def pin(call: Call, request: declared.Pin) -> declared.Standing:
    return standing.pin(call.palace, request.drawer_id, pinned=True)


@handles(declared.UNPIN)
def unpin(call: Call, request: declared.Unpin) -> declared.Standing:
    return standing.pin(call.palace, request.drawer_id, pinned=False)


def _let_chores_settle(call: Call, deriving: Deriving) -> None:
    deadline = time.monotonic() + _SETTLE_S
    while time.monotonic() < deadline:
        with call.palace.database.reading() as db:
            vectors = 0 if deriving.model.failure else backlog.count(db)
        if vectors > _FEW_VECTORS or (not vectors and deriving.curation.settled):
            return
        time.sleep(0.05)
