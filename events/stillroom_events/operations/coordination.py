"""Operations on a project's coordination files."""

from typing import Annotated

from pydantic import Field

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


class Init(Request):
    """Create AGENTS.md and project-context/ in a project. Files that exist are kept as they are."""

    project: Project = Field(None, description="The project's folder; by default the current one.")
    quote: bool = Field(False, description="Also write your own words into the files, which git may track.")


class Scaffolded(Result):
    folder: str
    created: list[str]
    kept: list[str]


class Recap(Request):
    """Show what a session asked, did, left open and decided: what its end writes into the coordination files."""

    session: Annotated[Name, Positional] = Field(description="The session's id.")
    wing: Name | None = Field(None, description="The session's wing; by default the project's.")
    project: Project = Field(None, description="The project's folder; by default the current one.")


class Remark(Shape):
    at: str
    speaker: str
    text: str


class Recapped(Result):
    # When it last said or did something.
    last_at: str | None = None
    # The first request, and the last if there were more.
    asked: list[str] = Field(default_factory=list)
    done: str = ""
    # False if a request or an edit came after that answer, as when a session is cut off.
    finished: bool = False
    # Paths as the session gave them, newest first.
    edited: list[str] = Field(default_factory=list)
    left_open: list[Remark] = Field(default_factory=list)
    decisions: list[Remark] = Field(default_factory=list)
    # Its edits aside, nothing in it is worth handing over.
    trivial: bool = True


INIT = Operation("init", Init, Scaffolded, "write", "Set-up", local=True, prints="no_memory")
RECAP = Operation("recap", Recap, Recapped, "read", "Set-up", for_agents=Offer())
