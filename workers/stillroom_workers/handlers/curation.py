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
from stillroom_palace import curation
from stillroom_palace.curation import conflicts, sessions
from stillroom_palace.store import wings
from stillroom_workers.handlers.call import Call, handles


@handles(CURATE)
def curate(call: Call, request: Curate) -> Curated:
    return sessions.curate(call.worker.palace, request.session, lambda: _pause(call))


@handles(CHECK)
def check(call: Call, request: Check) -> Checked:
    palace = call.worker.palace
    while curation.read_new(palace):
        _pause(call)
    with palace.database.reading() as db:
        wing = request.wing or (None if request.all else wings.find(db, call.project()))
    checked = conflicts.check(palace, wing)
    if wing and wing not in palace.catalog.wings:
        checked.warnings.append(f"there is no wing {wing!r}; `stillroom status` lists them")
    return checked


@handles(SETTLE)
def settle(call: Call, request: Settle) -> Settled:
    settled = conflicts.settle(call.worker.palace, request.conflict_id, request.keep)
    call.worker.wake_chores()
    return settled


def _pause(call: Call) -> None:
    """Between two steps, show the caller that the worker is alive and let captures and reads go first."""
    call.report({})
    call.worker.foreground.give_way()
