"""Taking everything out of the palace."""

from typing import Annotated, Literal

from pydantic import Field

from stillroom_events.operations.base import Lowered, Name, Operation, Positional, Reach, Request, Result


class Export(Request):
    """Write the palace to a folder, or bring an earlier export up to date. `mine` reads it back."""

    directory: Annotated[str, Positional, Reach.PATH] = Field(
        min_length=1, description="A new or empty folder, or that of an earlier export."
    )
    format: Annotated[Literal["markdown", "jsonl"], Lowered] = Field(
        "markdown", description="A tree to read and edit, or one lossless file."
    )
    wing: Name | None = Field(None, description="Only this wing, not all of them.")


class Exported(Result):
    """`files_kept` were left as they are, because they hold text that the palace lacks."""

    directory: str
    entries: int
    drawers: int
    files_written: int
    files_unchanged: int
    files_removed: int
    files_kept: list[str]


EXPORT = Operation("export", Export, Exported, "write", "Storing", prints="receipt")
