"""Operations that curate sessions and settle conflicts."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from stillroom_events.operations.base import Name, Offer, Operation, Positional, Request, Result, Role, Shape


class Curate(Request):
    """Curate now, without waiting for sessions to end: categories, importance, tags and duplicates."""

    session: Name | None = Field(None, description="Only this session; by default all.")


class Curated(Result):
    """Counts of drawers, including those that were curated before."""

    drawers: int
    categories: dict[str, int]
    duplicates: int
    related: int
    superseded: int


class Check(Request):
    """List statements that contradict each other, where it is unclear which one holds."""

    wing: Name | None = Field(None, description="The wing to check; by default this project's, else all.")
    all: bool = Field(False, description="Check every wing.")

    @model_validator(mode="after")
    def _one_scope(self) -> Self:
        if self.wing and self.all:
            raise ValueError("give `wing` or `all`, not both")
        return self


class Side(Shape):
    drawer_id: str
    role: Role
    authored_at: str
    text: str


class Conflict(Shape):
    conflict_id: str
    wing: str
    earlier: Side
    later: Side


class Checked(Result):
    conflicts: list[Conflict]


class Settle(Request):
    """Say which side of a conflict holds. The other is marked as superseded, and stays findable."""

    conflict_id: Annotated[Name, Positional] = Field(description="The id that `check` gave.")
    keep: Name | None = Field(None, description="The id of the drawer that holds.")
    both: bool = Field(False, description="Both hold: it is no conflict.")

    @model_validator(mode="after")
    def _one_verdict(self) -> Self:
        if bool(self.keep) == self.both:
            raise ValueError("give either `keep` or `both`")
        return self


class Settled(Result):
    conflict_id: str
    kept: list[str]
    superseded: str | None


CURATE = Operation("curate", Curate, Curated, "write", "Curation", for_agents=Offer())
CHECK = Operation("check", Check, Checked, "read", "Curation", for_agents=Offer("browse", "wing"))
SETTLE = Operation(
    "settle", Settle, Settled, "write", "Curation", for_agents=Offer("curate", "conflict_id keep both")
)
