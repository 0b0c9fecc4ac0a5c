"""Handlers that curate sessions and settle conflicts."""

from stillroom_events.operations import curation as declared
from stillroom_palace.knowledge.curation import conflicts, passes, sessions
from stillroom_workers.runtime.chores import Chores
from stillroom_workers.writer.handlers.call import Call, handles


@handles(declared.CURATE)
def curate(call: Call, request: declared.Curate) -> declared.Curated:
    return sessions.curate(call.palace, request.session, call.pause)


@handles(declared.CHECK)
def check(call: Call, request: declared.Check) -> declared.Checked:
    while passes.read_new(call.palace):
        call.pause()
    wing = request.wing or (None if request.all else call.wing())
    checked = conflicts.check(call.palace, wing)
    checked.warnings += call.unknown(wing)
    return checked


@handles(declared.SETTLE)
def settle(call: Call, request: declared.Settle, chores: Chores) -> declared.Settled:
    settled = conflicts.settle(call.palace, request.conflict_id, request.keep)
    chores.wake()
    return settled
