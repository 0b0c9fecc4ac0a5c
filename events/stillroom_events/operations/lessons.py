"""The operation that lists what keeps happening in a project."""

from typing import Annotated, Literal

from pydantic import Field

from stillroom_events.operations.base import Name, Offer, Operation, Project, Reach, Request, Result, Shape


class Lessons(Request):
    """List the errors and requests that recur across sessions."""

    wing: Name | None = Field(None, description="The wing to list; by default the project's.")
    project: Project = Field(None, description="The project's folder; by default the current one.")
    all: bool = Field(False, description="Also list the lessons that have faded or were dismissed.")
    markdown: bool = Field(False, description="Give them as Markdown, for an instructions file.")
    dismiss: Annotated[Name | None, Reach.RECORDS] = Field(None, description="Stop telling this lesson.")
    restore: Annotated[Name | None, Reach.RECORDS] = Field(None, description="Tell a dismissed lesson again.")


class Quoted(Shape):
    drawer_id: str
    # What the words are to the lesson, such as `ran`, `error` or `worked`.
    part: str
    text: str


class Evidence(Shape):
    drawer_id: str
    session_id: str
    authored_at: str


class Lesson(Shape):
    lesson_id: str
    kind: Literal["pitfall", "habit", "routine"]
    # `written` means that the project's instructions file holds it.
    state: Literal["current", "written", "faded", "dismissed"]
    sessions: int
    last_at: str
    remark: str
    quotations: list[Quoted]
    # Where it happened in the latest sessions.
    evidence: list[Evidence]


class Learnt(Result):
    wing: str | None
    # After `dismiss` or `restore`, only that lesson.
    lessons: list[Lesson]
    markdown: str | None = None


LESSONS = Operation(
    "lessons",
    Lessons,
    Learnt,
    "read",
    "Recall",
    for_agents=Offer("browse"),
    first_screen=(4, "List the mistakes and requests that keep coming back"),
)
