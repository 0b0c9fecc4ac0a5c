"""Operations that check, mend and copy a palace."""

from typing import Annotated

from pydantic import Field

from stillroom_events.operations.base import Operation, Positional, Reach, Request, Result, Shape


class Doctor(Request):
    """Check the whole installation, from the hooks to the disk, and say how to fix each fault."""

    fix: bool = Field(False, description="Make the repairs that can lose nothing.")
    start_afresh: bool = Field(
        False, description="Accept that the palace was lost, and go on with the one in its place."
    )


class Finding(Shape):
    """One check. If it passes and still has a remedy, it is a note."""

    name: str
    ok: bool
    detail: str
    remedy: str | None = None
    fixed: bool = False


class Recovery(Shape):
    """What became of a damaged palace. The counts are of drawers."""

    read: int
    from_snapshot: int = 0
    from_transcripts: int = 0
    snapshot_at: str | None = None
    lost: list[str] = Field(default_factory=list)
    damaged_tables: list[str] = Field(default_factory=list)
    read_again: list[str] = Field(default_factory=list)
    kept_aside: str = ""


class Diagnosis(Result):
    ok: bool
    checks: list[Finding]
    recovery: Recovery | None = None


class Verify(Request):
    """Run only the worker's part of `doctor`: the model, and both indexes against the drawers."""


class Rebuild(Request):
    """Make the indexes and everything derived again from the drawers. Search keeps answering."""

    vectors: bool = Field(False, description="Also embed every text again, which is slow.")


class Rebuilt(Result):
    drawers: int
    vectors: int
    vectors_pending: int


class Backup(Request):
    """Copy the palace, its settings and its waiting jobs into one file, while it stays in use."""

    path: Annotated[str, Positional, Reach.PATH] = Field(
        min_length=1, description="The file to write, or a folder to put a dated file in."
    )
    overwrite: bool = Field(
        False, description="Replace a backup even if it is of another palace, or if this one is empty."
    )


class BackedUp(Result):
    path: str
    bytes: int
    drawers: int
    jobs: int


class Restore(Request):
    """Put a backup in place of the palace, which is kept aside."""

    path: Annotated[str, Positional, Reach.PATH] = Field(
        min_length=1, description="A file that `backup` wrote."
    )
    yes: bool = Field(False, description="Replace a palace that is not empty.")


class Restored(Result):
    drawers: int
    jobs: int
    kept_aside: str | None


DOCTOR = Operation(
    "doctor",
    Doctor,
    Diagnosis,
    "write",
    "Care",
    local=True,
    first_screen=(8, "Check the installation, and say how to fix each fault"),
    prints="receipt",
)
VERIFY = Operation("verify", Verify, Diagnosis, "read", "Care", prints="receipt")
REBUILD = Operation("rebuild", Rebuild, Rebuilt, "write", "Care", prints="receipt")
BACKUP = Operation("backup", Backup, BackedUp, "write", "Care", local=True, prints="receipt")
RESTORE = Operation("restore", Restore, Restored, "destructive", "Care", local=True, prints="receipt")
