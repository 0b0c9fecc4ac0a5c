"""Handlers that erase."""

from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count

from stillroom_events.operations.erasure import FORGET, PRUNE, REDACT, Erased, Forget, Prune, Redact
from stillroom_palace.erasure.order import Order
from stillroom_palace.upkeep.decay import DAY_S
from stillroom_workers.handlers.call import Call, handles


@handles(FORGET)
def forget(call: Call, request: Forget) -> Erased:
    return _run(call, Order.to_forget(request), confirmed=request.yes)


@handles(PRUNE)
def prune(call: Call, request: Prune) -> Erased:
    order = Order("prune", wing=request.wing, before=call.worker.clock() - request.stale_days * DAY_S)
    return _run(call, order, confirmed=request.yes)


@handles(REDACT)
def redact(call: Call, request: Redact) -> Erased:
    return _run(call, Order("redact"), confirmed=request.yes)


def _run(call: Call, order: Order, *, confirmed: bool) -> Erased:
    """Work on another thread, so that the caller hears of it throughout, and cannot cut it off by leaving."""
    with ThreadPoolExecutor(1, "erase") as thread:
        erasure, seconds = thread.submit(call.worker.eraser.run, order, confirmed=confirmed), count(1)
        while not wait([erasure], timeout=1).done:
            call.report({"done": next(seconds), "total": 0, "unit": " s"})
        return erasure.result()
