"""Operations that lay the palace out for looking around. None of them counts as a use of a drawer."""

from pydantic import Field

from stillroom_events.operations.base import Name, Operation, Request, Result


class Rooms(Request):
    """Count the drawers in each room of each wing."""

    wing: Name | None = Field(None, description="Only this wing, not all of them.")


class FloorPlan(Result):
    wings: dict[str, dict[str, int]]


ROOMS = Operation("rooms", Rooms, FloorPlan, "read")
