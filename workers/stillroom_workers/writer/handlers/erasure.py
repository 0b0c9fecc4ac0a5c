"""Handlers that erase."""

from stillroom_events.operations.erasure import FORGET, PRUNE, REDACT, Erased, Forget, Prune, Redact
from stillroom_palace.erasure.order import Order
from stillroom_palace.recall.search.decay import DAY_S
from stillroom_workers.writer.erasing.eraser import Eraser
from stillroom_workers.writer.handlers.call import Call, handles
from stillroom_workers.writer.upkeep import Upkeep


@handles(FORGET)
def forget(call: Call, request: Forget, eraser: Eraser) -> Erased:
    erased = _run(call, eraser, Order.to_forget(request), confirmed=request.yes)
    return erased.model_copy(update={"drawer_ids": request.drawer_ids, "session_id": request.session})


@handles(PRUNE)
def prune(call: Call, request: Prune, eraser: Eraser, upkeep: Upkeep) -> Erased:
    order = Order("prune", wing=request.wing, before=upkeep.clock() - request.stale_days * DAY_S)
    return _run(call, eraser, order, confirmed=request.yes)


@handles(REDACT)
def redact(call: Call, request: Redact, eraser: Eraser) -> Erased:
    return _run(call, eraser, Order("redact"), confirmed=request.yes)


def _run(call: Call, eraser: Eraser, order: Order, *, confirmed: bool) -> Erased:
    """Work on another thread, so that the caller hears of it throughout, and cannot cut it off by leaving."""
    return call.patiently(lambda: eraser.run(order, confirmed=confirmed))
