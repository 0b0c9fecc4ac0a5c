"""Handlers that curate sessions and settle conflicts."""

from stillroom_events.operations.curation import (
    CHECK,
    CURATE,
    SETTLE,
    Check,
    Checked,
    Curate,
    Curated,
    Settle,
    Settled,
)
from stillroom_palace.knowledge.curation import conflicts, passes, sessions
from stillroom_workers.runtime.chores import Chores
from stillroom_workers.writer.handlers.call import Call, handles


@handles(CURATE)
def curate(call: Call, request: Curate) -> Curated:
    return sessions.curate(call.palace, request.session, lambda: _pause(call))


@handles(CHECK)
def check(call: Call, request: Check) -> Checked:
    while passes.read_new(call.palace):
        _pause(call)
    wing = request.wing or (None if request.all else call.wing())
    checked = conflicts.check(call.palace, wing)
    checked.warnings += call.unknown(wing)
    return checked


@handles(SETTLE)
def settle(call: Call, request: Settle, chores: Chores) -> Settled:
    settled = conflicts.settle(call.palace, request.conflict_id, request.keep)
    chores.wake()
    return settled


def _pause(call: Call) -> None:
    """Between two steps, show the caller that the worker is alive and let captures and reads go first."""
    call.report({})
    call.foreground.give_way()
