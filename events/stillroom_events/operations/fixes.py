"""The operation that recalls how an error was fixed."""

from typing import Annotated

from pydantic import Field

from stillroom_events.operations.base import (
    Name,
    Offer,
    Operation,
    Positional,
    Project,
    Reach,
    Request,
    Result,
    Typed,
)


class KnownFix(Request):
    """Show what worked when a command failed with this error before."""

    error: Annotated[str, Positional, Typed.PIPED] = Field(
        max_length=100_000, description="The failed command's output."
    )
    wing: Name | None = Field(None, description="The wing to look in; by default the project's.")
    project: Project = Field(None, description="The project's folder; by default the current one.")
    session: Annotated[Name | None, Reach.RECORDS] = Field(
        None, description="The session to tell. It is not told the same fix twice."
    )
    agent: Name | None = Field(None, description="The session's subagent, which has a context of its own.")


class FixFound(Result):
    text: str = ""
    # The drawers that `text` quotes.
    memory_ids: list[str] = Field(default_factory=list)
    # The drawers of the failed command, of every step after it, and of the command that passed.
    step_ids: list[str] = Field(default_factory=list)
    # Why there is no text.
    reason: str | None = None


KNOWN_FIX = Operation("known-fix", KnownFix, FixFound, "read", "Recall", for_agents=Offer("browse", "error"))
