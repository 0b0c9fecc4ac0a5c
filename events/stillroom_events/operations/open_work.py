"""The operation that lists what was left open in a project."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stillroom_events.operations.base import Name, Offer, Operation, Project, Reach, Request, Result, Shape

# The user's words, the assistant's, a task list, or a command that failed.
Source = Literal["user", "assistant", "task", "command"]


class OpenWork(Request):
    """List open work. An item can be closed by hand."""

    wing: Name | None = Field(None, description="The wing to list; by default the project's.")
    project: Project = Field(None, description="The project's folder; by default the current one.")
    all: bool = Field(False, description="Also list what you closed, and what older sessions left.")
    close: Annotated[Name | None, Reach.RECORDS] = Field(
        None, description="Close this item, or this drawer's."
    )
    reopen: Annotated[Name | None, Reach.RECORDS] = Field(None, description="Open a closed item again.")

    @model_validator(mode="after")
    def _one_change(self) -> Self:
        if self.close and self.reopen:
            raise ValueError("give `close` or `reopen`, not both")
        return self


class OpenItem(Shape):
    item_id: str
    source: Source
    text: str
    closed: bool
    drawer_id: str
    session_id: str | None
    branch: str | None
    authored_at: str


class LeftOpen(Result):
    wing: str | None
    # Newest first. After `close` or `reopen`, only the items that it named.
    items: list[OpenItem]


OPEN_WORK = Operation("open-work", OpenWork, LeftOpen, "read", "Recall", for_agents=Offer("browse"))
