"""Handlers that lay the palace out for looking around."""

from stillroom_events.operations import browsing as declared
from stillroom_workers.handlers.call import Call, handles


@handles(declared.ROOMS)
def rooms(call: Call, request: declared.Rooms) -> declared.FloorPlan:
    wings = call.worker.palace.catalog.room_sizes()
    if request.wing is None:
        return declared.FloorPlan(wings=wings)
    if request.wing in wings:
        return declared.FloorPlan(wings={request.wing: wings[request.wing]})
    warning = f"there is no wing {request.wing!r}; `stillroom status` lists them"
    return declared.FloorPlan(wings={}, warnings=[warning])
