"""Every operation, declared once. The CLI, `Client` and the reference page derive from this list.

Each module of this package declares the operations of one area.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any, get_args

from stillroom_events.errors import StillroomError
from stillroom_events.operations.base import Operation, Topic

_DECLARED = [
    declared
    for module in iter_modules(__path__)
    for declared in vars(import_module(f"{__name__}.{module.name}")).values()
    if isinstance(declared, Operation)
]
_DECLARED.sort(
    key=lambda one: (get_args(Topic).index(one.topic), not one.first_screen, one.first_screen, one.name)
)
OPERATIONS: dict[str, Operation[Any, Any]] = {declared.name: declared for declared in _DECLARED}


def named(name: str) -> Operation[Any, Any]:
    if name not in OPERATIONS:
        raise StillroomError(f"there is no operation {name!r}")
    return OPERATIONS[name]
