"""Every operation, declared once. The CLI, `Client` and the reference page derive from this list."""

from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_events.operations import filing, recall, running, setup
from stillroom_events.operations.base import Operation

OPERATIONS: dict[str, Operation[Any, Any]] = {
    declared.name: declared
    for module in (recall, filing, running, setup)
    for declared in vars(module).values()
    if isinstance(declared, Operation)
}


def named(name: str) -> Operation[Any, Any]:
    if name not in OPERATIONS:
        raise StillroomError(f"there is no operation {name!r}")
    return OPERATIONS[name]
