"""Operations on the list of sessions that the curator agent has yet to read."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from stillroom_events.operations.base import (
    Name,
    Offer,
    Operation,
    Positional,
    Project,
    Request,
    Result,
    Shape,
)
from stillroom_events.operations.recall import Drawer


class CuratorList(Request):
    """List the sessions that await the curator, the latest first."""

    wing: Name | None = Field(None, description="The wing; by default the project's.")
    project: Project = Field(None, description="The project's folder; by default the current one.")
    limit: int = Field(10, ge=1, le=10_000, description="The most sessions.")


class AwaitingSession(Shape):
    """The counts and the opening are of the dialogue that has not been cleared."""

    session_id: str
    last_at: str
    prompts: int
    chars: int
    opening: str


class Awaiting(Result):
    sessions: list[AwaitingSession]
    total: int


class CuratorFetch(Request):
    """Show the next page of a session that awaits the curator."""

    session: Annotated[Name, Positional] = Field(description="The session's id.")
    max_chars: int = Field(16_000, ge=1, description="The page's size. It holds at least one drawer.")


class Dialogue(Result):
    drawers: list[Drawer]
    # Where the page ends, for `curator-clear`.
    through: int | None
    more: bool


class CuratorClear(Request):
    """Take a session off the curator's list. Its drawers stay."""

    session: Annotated[Name | None, Positional] = Field(None, description="The session's id.")
    through: int | None = Field(None, ge=1, lt=2**63, description="Only up to this end of a fetched page.")
    all: bool = Field(False, description="Clear every session of the wing.")
    wing: Name | None = Field(None, description="The wing for `all`; by default this project's.")

    @model_validator(mode="after")
    def _one_scope(self) -> Self:
        if bool(self.session) == self.all:
            raise ValueError("give either `session` or `all`")
        return self


class Cleared(Result):
    cleared: int


CURATOR_LIST = Operation(
    "curator-list", CuratorList, Awaiting, "read", "Curation", for_agents=Offer("browse")
)
CURATOR_FETCH = Operation(
    "curator-fetch", CuratorFetch, Dialogue, "read", "Curation", for_agents=Offer("browse", "session")
)
CURATOR_CLEAR = Operation(
    "curator-clear", CuratorClear, Cleared, "write", "Curation", for_agents=Offer("curate", "session through")
)
