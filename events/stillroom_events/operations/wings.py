"""Operations that say which wing a project has."""

from typing import Annotated

from pydantic import Field

from stillroom_events.operations.base import Name, Operation, Positional, Request, Result


class WingMerge(Request):
    """Move everything in one wing into another, or rename a wing."""

    source: Annotated[Name, Positional] = Field(description="The wing that goes.")
    into: Annotated[Name, Positional] = Field(description="The wing that takes it in, or its new name.")


class WingMerged(Result):
    source: str
    into: str
    drawers: int


class WingUse(Request):
    """Tie this folder to a wing. A new name splits it from the wing that it had."""

    name: Annotated[Name, Positional] = Field(description="The wing.")


class WingUsed(Result):
    wing: str
    folder: str
    previous: str | None
    is_new: bool


WING_MERGE = Operation("wing-merge", WingMerge, WingMerged, "destructive", "Storing", prints="receipt")
WING_USE = Operation("wing-use", WingUse, WingUsed, "destructive", "Storing", prints="receipt")
