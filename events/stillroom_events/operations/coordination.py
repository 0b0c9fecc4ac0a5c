"""Operations on a project's coordination files."""

from pydantic import Field

from stillroom_events.operations.base import Operation, Project, Request, Result


class Init(Request):
    """Create AGENTS.md and project-context/ in a project. Files that exist are kept as they are."""

    project: Project = Field(None, description="The project's folder; by default the current one.")


class Scaffolded(Result):
    folder: str
    created: list[str]
    kept: list[str]


INIT = Operation("init", Init, Scaffolded, "write", local=True)
