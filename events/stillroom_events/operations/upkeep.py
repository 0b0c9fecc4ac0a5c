"""Operations that tend the palace, sum it up, and tell it what is worth keeping in view."""

from typing import Annotated, Literal

from pydantic import Field

from stillroom_events.operations.base import (
    Lowered,
    Name,
    Offer,
    Operation,
    Positional,
    Request,
    Result,
    Role,
    Shape,
)
from stillroom_events.operations.moments import Moment

Rating = Literal["useful", "not-useful", "clear"]
DrawerId = Annotated[Name, Positional, Field(description="The id that a search or briefing cited.")]
Wing = Annotated[Name | None, Field(description="The wing; by default this project's, else all.")]


class Garden(Request):
    """Cluster recent drawers, rate their importance and refresh the closets."""

    wing: Wing = None
    room: Name | None = Field(None, description="Only this room.")
    lookback_days: int = Field(90, ge=1, le=100_000, description="Cluster drawers from this many days.")
    max_drawers: int = Field(200, ge=1, description="The most drawers to cluster in a wing, capped at 500.")
    cluster_threshold: float = Field(
        0.80, gt=0, le=1, description="How alike two drawers must be to join a cluster, as a cosine."
    )
    session: Name | None = Field(None, description="The session whose event log records the run.")


class GardenScope(Shape):
    wing: str | None
    room: str | None
    lookback_days: int


class Cluster(Shape):
    id: str
    label: str
    size: int
    dominant_category: str | None
    rooms: list[str]
    wing: str
    drawer_ids: list[str]


class Gardened(Result):
    scope: GardenScope
    drawers_analyzed: int = 0
    clusters: list[Cluster] = Field(default_factory=list)
    kg_edges_created: int = 0
    importance_backfilled: int = 0
    closets_refreshed: int = 0
    diary_entry: str = ""
    timed_out: bool = False


class Closet(Request):
    """Show the summary of a wing or a room: a few quotations, which the garden chose."""

    wing: Wing = None
    room: Name | None = Field(None, description="This room's summary, not the wing's.")


class Excerpt(Shape):
    kind: str
    text: str
    drawer_id: str
    wing: str
    role: Role
    session_id: str | None
    authored_at: str


class Summary(Result):
    excerpts: list[Excerpt]
    rooms: list[str]


class Timeline(Request):
    """Show a wing's history, newest first: sessions, decisions, notes and commits."""

    wing: Wing = None
    since: Moment | None = Field(None, description="Only from this date or time on.")
    before: Moment | None = Field(None, description="Only from before this date or time.")
    limit: int = Field(30, ge=1, le=10_000, description="The most items.")


class Milestone(Excerpt):
    superseded_by: str | None = None
    # It was ended in the graph, or by the front matter of its note.
    outdated: bool = False


class History(Result):
    items: list[Milestone]
    more: bool


class Decay(Request):
    """Let old use counts expire, and report how many drawers have faded. Nothing is deleted."""


class Decayed(Result):
    fresh: int
    fading: int
    faded: int
    pinned: int
    uses_lapsed: int


class Rate(Request):
    """Mark a drawer as useful or not, which moves its rank."""

    drawer_id: DrawerId
    rating: Annotated[Rating, Lowered, Positional] = Field(description="The rating.")


class Pin(Request):
    """Keep a drawer from ever fading."""

    drawer_id: DrawerId


class Unpin(Request):
    """Let a pinned drawer fade again."""

    drawer_id: DrawerId


class Standing(Result):
    drawer_id: str
    rating: Literal["useful", "not-useful"] | None
    pinned: bool
    uses: int
    used_at: str | None


GARDEN = Operation("garden", Garden, Gardened, "write", "Upkeep", for_agents=Offer("curate"))
CLOSET = Operation("closet", Closet, Summary, "read", "Upkeep", for_agents=Offer("browse", "wing room"))
TIMELINE = Operation(
    "timeline", Timeline, History, "read", "Upkeep", for_agents=Offer("browse", "wing since before limit")
)
DECAY = Operation("decay", Decay, Decayed, "write", "Upkeep", prints="receipt")
RATE = Operation(
    "rate",
    Rate,
    Standing,
    "write",
    "Upkeep",
    for_agents=Offer("curate", "drawer_id rating"),
    prints="receipt",
)
PIN = Operation(
    "pin", Pin, Standing, "write", "Upkeep", for_agents=Offer("curate", "drawer_id"), prints="receipt"
)
UNPIN = Operation("unpin", Unpin, Standing, "write", "Upkeep", for_agents=Offer(), prints="receipt")
