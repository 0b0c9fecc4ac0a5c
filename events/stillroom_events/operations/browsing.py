"""Operations that lay the palace out for looking around. None of them counts as a use of a drawer."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from stillroom_events.operations.base import (
    Name,
    Offer,
    Operation,
    Positional,
    Request,
    Result,
    Several,
    Shape,
)
from stillroom_events.operations.graph import Fact, Term
from stillroom_events.operations.moments import Moment
from stillroom_events.operations.recall import Drawer

Wing = Annotated[Name | None, Field(description="Only this wing, not all of them.")]


class Rooms(Request):
    """Count the drawers in each room of each wing."""

    wing: Wing = None


class FloorPlan(Result):
    wings: dict[str, dict[str, int]]
    # The project folders by which a wing is known, if any.
    folders: dict[str, list[str]]


class Activity(Request):
    """Count the drawers written on each day."""

    wing: Wing = None


class Calendar(Result):
    days: dict[str, int]


class Drawers(Request):
    """Page through drawers, the newest first, with their pins and ratings. It does not count as using them."""

    drawer_ids: Annotated[list[Name], Several, Positional] = Field(
        [], max_length=1000, description="Only these, where they still exist."
    )
    wing: Wing = None
    room: Name | None = Field(None, description="Only this room.")
    session: Name | None = Field(None, description="Only this session.")
    pinned: bool = Field(False, description="Only pinned drawers.")
    around: Name | None = Field(None, description="Instead, this drawer's conversation, in its own order.")
    limit: int = Field(20, ge=1, le=1000, description="The most drawers.")
    offset: int | None = Field(
        None, ge=0, description="How many to pass over; by default none, or as many as centre `around`."
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.around and (self.drawer_ids or self.wing or self.room or self.session or self.pinned):
            raise ValueError("`around` takes no other filter")
        return self


class ListedDrawer(Drawer):
    # Above 0, it continues the text of another drawer.
    part: int
    tool: str | None
    pinned: bool
    rating: Literal["useful", "not-useful"] | None
    uses: int


class DrawerPage(Result):
    drawers: list[ListedDrawer]
    offset: int
    total: int


class KgMap(Request):
    """Lay out the most important facts, ended ones included, as nodes and the links between them."""

    entity: Annotated[Term | None, Positional] = Field(
        None, description="Only what is within two facts of this."
    )
    wing: Wing = None
    as_of: Moment | None = Field(None, description="Leave out the facts that began after this date or time.")
    limit: int = Field(50, ge=1, le=1000, description="The most facts.")


class MapNode(Shape):
    id: str
    name: str
    type: str
    # It is the entity that was asked for.
    central: bool


class Link(Fact):
    subject_id: str
    object_id: str


class GraphMap(Result):
    nodes: list[MapNode]
    facts: list[Link]
    # When the first fact in scope began, whether or not it is among these.
    earliest: str | None
    truncated: bool


class Feed(Request):
    """Show the latest events, the newest first. Unlike `events`, it reads only the ends of the logs."""

    session: Name | None = Field(None, description="Only this session.")
    event: Annotated[list[Name], Several] = Field(
        [], max_length=50, description="An event to keep; by default all."
    )
    failed: bool = Field(False, description="Only skips and failures.")
    since: Moment | None = Field(None, description="Only from this date or time on.")
    before: Moment | None = Field(None, description="Only from before this date or time.")
    limit: int = Field(50, ge=1, le=1000, description="The most events.")


class FeedPage(Result):
    events: list[dict[str, Any]]
    more: bool


ROOMS = Operation("rooms", Rooms, FloorPlan, "read", "Recall", for_agents=Offer())
ACTIVITY = Operation("activity", Activity, Calendar, "read", "Recall")
DRAWERS = Operation("drawers", Drawers, DrawerPage, "read", "Recall")
KG_MAP = Operation("kg-map", KgMap, GraphMap, "read", "Recall")
FEED = Operation("feed", Feed, FeedPage, "read", "Recall")
