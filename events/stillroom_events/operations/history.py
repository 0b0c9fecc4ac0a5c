"""Operations that tell the record as tasks: a file's history, a commit's, and a session to be read."""

from typing import Annotated, Literal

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
    Typed,
)


class Commit(Shape):
    # None if the command did not print it.
    hash: str | None
    subject: str
    authored_at: str


class Edit(Shape):
    drawer_id: str
    path: str
    authored_at: str
    # None if the whole file was written.
    old: str | None
    new: str
    # The user went back to before it.
    rewound: bool


class Task(Shape):
    # The drawer with which it begins.
    drawer_id: str
    session_id: str
    wing: str
    # The agent, such as `claude-code`, if the record tells.
    host: str | None
    branch: str | None
    started_at: str
    ended_at: str
    # The request in brief. It is empty if none is on record.
    asked: str
    # What the agent had offered, if the request is an answer such as "yes" or "2".
    in_reply_to: str | None = None
    follow_ups: list[str]
    # What the agent said as it made the edits that were asked about.
    reason: str | None
    outcome: str | None
    # Relative to the project, where they are in it.
    files: list[str]
    commits: list[Commit]
    # Only with `edits`.
    edits: list[Edit] = Field(default_factory=list)


class History(Request):
    """List the tasks behind a path or PATH:LINE or commit. The newest comes first."""

    target: Annotated[str, Positional, Typed.FILE] = Field(
        min_length=1, max_length=4096, description="A file or folder, PATH:LINE, or a commit."
    )
    edits: bool = Field(False, description="Also give each edit's old and new text.")
    wing: Name | None = Field(None, description="The wing to read; by default the project's.")
    project: Project = Field(None, description="The project's folder; by default the current one.")
    limit: int = Field(10, ge=1, le=1000, description="The most tasks.")


class Story(Result):
    wing: str | None
    # What was asked for, as it was understood.
    target: str
    kind: Literal["path", "line", "commit"]
    tasks: list[Task]
    more: bool


class Show(Request):
    """Read a session or list the recent ones. Tool calls are folded to a line each."""

    session: Annotated[Name | None, Positional] = Field(None, description="Its id, or the start of it.")
    tools: bool = Field(False, description="Also give the text of tool calls and their results.")
    wing: Name | None = Field(None, description="The wing to list; by default the project's.")
    project: Project = Field(None, description="The project's folder; by default the current one.")
    limit: int | None = Field(
        None, ge=1, le=100_000, description="The most sessions (by default 10) or turns (by default all)."
    )
    offset: int = Field(0, ge=0, le=10**9, description="How many sessions or turns to pass over.")


class Session(Shape):
    session_id: str
    wing: str
    host: str | None
    branch: str | None
    headless: bool
    # The colleague whose session it is.
    author: str | None = None
    started_at: str
    ended_at: str
    # Its first request that can be understood alone.
    about: str
    tasks: int
    files: int
    # The command that resumes it in its host.
    resume: str | None


class Turn(Shape):
    """A message, or a tool call together with its result."""

    drawer_id: str
    authored_at: str
    role: Literal["user", "assistant", "tool"]
    # As a drawer's: `message`, `plan`, `feedback`, `call`, `edit` and so on.
    kind: str
    # A tool call has its text and result only with `tools`.
    text: str
    tool: str | None = None
    target: str | None = None
    result: str | None = None
    failed: bool = False
    rewound: bool = False
    # Its task's place in `tasks`.
    task: int | None = None


class Shown(Result):
    wing: str | None
    # The recent sessions, or only the one that was asked for.
    sessions: list[Session]
    # These two are None in a list of sessions.
    tasks: list[Task] | None = None
    turns: list[Turn] | None = None
    offset: int = 0
    more: bool = False


HISTORY = Operation(
    "history",
    History,
    Story,
    "read",
    "Recall",
    for_agents=Offer("browse", "target edits limit"),
    first_screen=(3, "List the tasks behind a file, a line or a commit"),
)
SHOW = Operation("show", Show, Shown, "read", "Recall", for_agents=Offer("browse", "session offset"))
