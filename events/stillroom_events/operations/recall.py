"""Operations that read the palace."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stillroom_events.operations.base import (
    Lowered,
    Name,
    Offer,
    Operation,
    Positional,
    Project,
    Reach,
    Request,
    Result,
    Role,
    Several,
    Shape,
    Typed,
)
from stillroom_events.operations.moments import Moment

LONGEST_QUERY = 20_000


class SupersededPart(Shape):
    text: str
    superseded_by: str


class Drawer(Shape):
    drawer_id: str
    text: str
    wing: str
    room: str
    role: Role
    kind: str
    session_id: str | None
    agent_id: str | None
    source_file: str | None
    source_line: int | None
    authored_at: str
    category: str | None
    tags: list[str]
    # The drawer whose decision replaced one in this drawer.
    superseded_by: str | None
    # The replaced sentences, if the drawer says more than those.
    superseded_parts: list[SupersededPart] = Field(default_factory=list)
    # The drawers that disagree with this one, until the user settles it.
    conflicts_with: list[str] = Field(default_factory=list)
    # It is a passage that its file no longer holds, or a note that its writer marked as ended.
    outdated: bool = False
    # The git branch at the time.
    branch: str | None = None
    # A program ran the session, as with `claude -p`.
    headless: bool = False
    # The user went back to before this turn.
    rewound: bool = False
    # The colleague from whom it came, unless it is your own.
    author: str | None = None
    # From `search` and `get`: the files that it rests on and that the project no longer has.
    gone_files: list[str] = Field(default_factory=list)


class Hit(Drawer):
    score: float
    matched_via: Literal["keyword", "vector", "both", "context"]
    why: dict[str, float] | None = None


class Search(Request):
    """Find drawers by their words and their meaning."""

    query: Annotated[str, Positional, Typed.WORDS] = Field(
        min_length=1, max_length=LONGEST_QUERY, description="Any text; nothing in it is syntax."
    )
    wing: Name | None = Field(None, description="The wing to search; by default this project's.")
    all: bool = Field(False, description="Search every wing.")
    room: Name | None = Field(None, description="Only this room.")
    role: Annotated[Role, Lowered] | None = Field(None, description="Only this role's text.")
    session: Name | None = Field(None, description="Only this session.")
    tag: Name | None = Field(None, description="Only drawers that curation gave this tag.")
    since: Moment | None = Field(None, description="Only text from this date or time on.")
    before: Moment | None = Field(None, description="Only text from before this date or time.")
    asked_at: Moment | None = Field(None, description="The moment that the query counts as now.")
    limit: int | None = Field(
        None, ge=1, le=10_000, description="The most results; by default 10, or all that fit `max_chars`."
    )
    max_chars: int | None = Field(None, ge=1, description="The most characters of text in all results.")
    explain: bool = Field(False, description="Show each ranking stage's part in each score.")
    without: Annotated[list[str], Several] = Field([], description="A ranking stage to switch off.")

    @model_validator(mode="after")
    def _one_scope(self) -> Self:
        if self.wing and self.all:
            raise ValueError("give `wing` or `all`, not both")
        return self


class Found(Result):
    results: list[Hit]
    available_in_scope: int
    total_before_filter: int
    # Nothing in scope matches well, so the results are only the closest.
    weak_match: bool = False


class Get(Request):
    """Show a drawer with its neighbours in the conversation."""

    drawer_id: Annotated[Name, Positional] = Field(description="The id that a search or briefing cited.")
    neighbours: int = Field(2, ge=0, le=200, description="How many drawers to show on each side.")


class Opened(Result):
    drawer: Drawer
    before: list[Drawer]
    after: list[Drawer]


class WakeUp(Request):
    """Print the briefing that a new session in this project would get."""

    wing: Name | None = Field(None, description="The wing to brief on; by default the project's.")
    project: Project = Field(None, description="The project's folder; by default the current one.")
    session: Annotated[Name | None, Reach.RECORDS] = Field(
        None, description="The session being briefed, whose event log records it."
    )
    handed_off: Annotated[list[Name], Several] = Field(
        [],
        max_length=100,
        description="A session to look for in the wing. A project's handoff file overrides it.",
    )


class Briefing(Result):
    text: str
    wing: str | None
    drawer_ids: list[str]
    token_estimate: int
    # Those of `handed_off` that the wing holds. The palace knows better than the file what still stands of them.
    known_sessions: list[str] = Field(default_factory=list)


class Interject(Request):
    """Show the reminder that a prompt, or a tool's file or command, would bring, or why there is none."""

    text: Annotated[str, Positional, Typed.WORDS, Typed.PIPED] = Field(
        max_length=LONGEST_QUERY, description="The prompt, path or command."
    )
    trigger: Literal["prompt_submit", "tool_pre", "orchestrator_complete"] = Field(
        "prompt_submit", description="The moment of the session."
    )
    wing: Name | None = Field(None, description="The wing to look in; by default the project's.")
    project: Project = Field(None, description="The project's folder; by default the current one.")
    session: Annotated[Name | None, Reach.RECORDS] = Field(
        None, description="The session to remind. It is not told the same thing twice."
    )


class Reminder(Result):
    text: str = ""
    memory_ids: list[str] = Field(default_factory=list)
    # Why there is no reminder.
    reason: str | None = None
    top_score: float | None = None
    # The drawers that came closest, whether or not they were quoted.
    candidate_ids: list[str] = Field(default_factory=list)
    judge_used: bool = False


SEARCH = Operation(
    "search",
    Search,
    Found,
    "read",
    "Recall",
    for_agents=Offer("search", "query wing all role since before limit"),
    first_screen=(2, "Find what was said or done, by its words or its meaning"),
)
GET = Operation("get", Get, Opened, "read", "Recall", for_agents=Offer("get", "drawer_id neighbours"))
WAKE_UP = Operation("wake-up", WakeUp, Briefing, "read", "Recall", for_agents=Offer())
INTERJECT = Operation("interject", Interject, Reminder, "read", "Recall", for_agents=Offer())
