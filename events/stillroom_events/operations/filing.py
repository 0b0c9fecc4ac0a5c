"""Operations that add to the palace."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stillroom_events.operations.base import (
    Lowered,
    Name,
    Offer,
    Operation,
    Positional,
    Reach,
    Request,
    Result,
    Several,
    Shape,
    Typed,
)

LONGEST_NOTE = 1_000_000


class Remember(Request):
    """Store a note, word for word."""

    text: Annotated[str, Positional, Typed.WORDS, Typed.PIPED] = Field(
        min_length=1, max_length=LONGEST_NOTE, description="The note."
    )
    wing: Name | None = Field(None, description="Its wing; by default this project's.")
    room: Name = Field("notes", description="Its room.")
    everywhere: bool = Field(False, description="Tell it in every project's briefing.")

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if self.everywhere and self.wing:
            raise ValueError("give `wing` or `everywhere`, not both")
        return self


class Remembered(Result):
    drawer_id: str
    wing: str
    room: str
    already_stored: bool


class Mine(Request):
    """Import histories, project files or exports. Returns once they can be searched by keyword."""

    paths: Annotated[list[str], Several, Positional, Reach.PATH] = Field([], description="Files or folders.")
    wing: Name | None = Field(None, description="Store everything in this wing, not each project's own.")
    format: Annotated[Name, Lowered] | None = Field(
        None, description="Read as this format, such as `claude-code`."
    )
    mode: Annotated[Literal["files", "convos"], Lowered] | None = Field(
        None, description="Take only agents' histories (`convos`), or only the rest (`files`)."
    )
    discover: Annotated[bool, Reach.MACHINE] = Field(
        False, description="Also import the agents' histories found in their usual places."
    )
    dry_run: bool = Field(False, description="Count what would be imported, and change nothing.")
    verify: bool = Field(False, description="Then compare every drawer of a MemPalace palace with its copy.")

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.paths and not self.discover:
            raise ValueError("give a path, or `discover` to look in the usual places")
        return self


class History(Shape):
    format: str
    folder: str
    files: int
    bytes: int


class FailedFile(Shape):
    path: str
    reason: str


class Mined(Result):
    """`records` is always `stored` plus `pending` plus the sum of `skipped`."""

    files: int
    records: int
    stored: int
    pending: int
    skipped: dict[str, int]
    drawers_added: int
    skipped_files: dict[str, int]
    failed_files: list[FailedFile]
    found: list[History] = Field(default_factory=list)
    dry_run: bool = False
    # With `verify`, the drawers that are the same here. Each other one is among the failures.
    verified: int | None = None


REMEMBER = Operation(
    "remember",
    Remember,
    Remembered,
    "write",
    "Storing",
    for_agents=Offer("remember", "text room"),
    first_screen=(5, "Store a note, word for word"),
    prints="receipt",
)
MINE = Operation("mine", Mine, Mined, "write", "Storing", for_agents=Offer(), prints="receipt")
