"""Operations that erase. Without `yes`, each only shows what it would do."""

from typing import Annotated, Self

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
from stillroom_events.operations.moments import Moment

LONGEST_PATTERN = 10_000
Yes = Annotated[bool, Field(description="Do it. Without this, only show what would happen.")]


class Forget(Request):
    """Erase for good what matches all the options given."""

    drawer_ids: Annotated[list[Name], Several, Positional] = Field(
        default_factory=list, description="Drawer ids."
    )
    session: Name | None = Field(None, description="A session's id. Alone, it also stops recording it.")
    wing: Name | None = Field(None, description="A wing; by default all.")
    since: Moment | None = Field(None, description="From this date or time.")
    before: Moment | None = Field(None, description="Before this date or time.")
    pattern: str | None = Field(None, max_length=LONGEST_PATTERN, description="Literal text, in any case.")
    regex: bool = Field(False, description="Read the pattern as a regular expression.")
    yes: Yes = False

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        if self.pattern is not None and not self.pattern.strip():
            raise ValueError("the pattern is blank")
        if self.regex and not self.pattern:
            raise ValueError("`regex` needs a pattern")
        if not (self.drawer_ids or self.session or self.wing or self.since or self.before or self.pattern):
            raise ValueError("say what to forget: drawer ids, a session, a wing, dates or a pattern")
        if self.since and self.before and self.since >= self.before:
            raise ValueError("`since` must be earlier than `before`")
        return self


class Prune(Request):
    """Erase for good the drawers neither written nor used lately. Pinned and useful ones stay."""

    stale_days: int = Field(ge=1, le=100_000, description="How many days count as lately.")
    wing: Name | None = Field(None, description="A wing; by default all.")
    yes: Yes = False


class Redact(Request):
    """Mask the secrets that today's patterns find in what is already stored."""

    yes: Yes = False


class Sample(Shape):
    drawer_id: str
    wing: str
    authored_at: str
    text: str


class Erased(Result):
    """The counts are of what was changed if `done`, and otherwise of what would be."""

    done: bool
    drawers: int
    wings: dict[str, int]
    sessions: int
    # Diary entries, facts, aliases, tunnels, and the rooms or targets of drawers that stay.
    records: dict[str, int]
    samples: list[Sample]
    record_samples: list[str]
    out_of_reach: list[str]
    # The ids that were given, made whole.
    drawer_ids: list[str] = Field(default_factory=list)
    session_id: str | None = None


FORGET = Operation(
    "forget",
    Forget,
    Erased,
    "destructive",
    "Erasing",
    for_agents=Offer("forget", "drawer_ids session pattern"),
    previews=True,
    first_screen=(6, "Erase something for good"),
)
PRUNE = Operation("prune", Prune, Erased, "destructive", "Erasing", previews=True)
REDACT = Operation("redact", Redact, Erased, "destructive", "Erasing", previews=True)
