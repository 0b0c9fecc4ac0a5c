"""Results of pure functions, worked out in one process and used in another.

Each is kept under its arguments, so none can be stale, and one that is missing is simply worked out on the spot.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")
Known = dict[Hashable, Any]

_KNOWN: ContextVar[Known | None] = ContextVar("known", default=None)


@contextmanager
def knowing(known: Known) -> Iterator[Known]:
    """Have this thread's foreseeable calls take their results from here, and add those that are new."""
    token = _KNOWN.set(known)
    try:
        yield known
    finally:
        _KNOWN.reset(token)


def foreseeable(function: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    name = f"{function.__module__}.{function.__qualname__}"

    @wraps(function)
    def look_up(*arguments: *Arguments) -> Result:
        if (known := _KNOWN.get()) is None:
            return function(*arguments)
        if (key := (name, arguments)) not in known:
            known[key] = function(*arguments)
        result: Result = known[key]
        return result

    return look_up
