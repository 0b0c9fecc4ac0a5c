"""The handlers of the operations that run in the worker."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from stillroom_events import operations, settings
from stillroom_events.errors import StillroomError
from stillroom_events.operations.base import Result
from stillroom_workers.writer.handlers.call import HANDLERS, Call

# Importing a module of this package binds its handlers.
for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")


def perform(call: Call, name: str, arguments: dict[str, Any]) -> Result:
    operation = operations.named(name)
    if operation.local:
        raise StillroomError(f"{name} does not run in the worker")
    running_with = call.live_settings.at_start
    wanted = (
        settings.parse({**running_with.model_dump(), **call.overrides}) if call.overrides else running_with
    )
    result: Result = HANDLERS[name](call, operation.parse(arguments))
    result.warnings += [
        f"the worker was started with another STILLROOM_{key.upper()}; `stillroom stop` applies yours"
        for key in running_with.differences(wanted)
    ]
    return result
