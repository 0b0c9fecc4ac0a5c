"""Operations that watch and steer the worker and its queue."""

from typing import Annotated, Any, Literal

from pydantic import Field

from stillroom_events.operations.base import (
    Name,
    Offer,
    Operation,
    Positional,
    Request,
    Result,
    Several,
    Shape,
)


class Status(Request):
    """Show what the palace holds and how the worker and its queue are doing."""


class WorkerState(Shape):
    pid: int
    version: str


class QueueState(Shape):
    backend: Literal["redis", "spool"]
    pending: int
    dead: int
    oldest_s: float


class ScheduledPass(Shape):
    schedule: str
    in_words: str = ""
    last_run: str | None
    next_run: str | None


class SharingState(Shape):
    connected: bool
    read_only: bool
    wings: list[str]
    to_push: int
    # Unknown while the server is out of reach.
    to_pull: int | None


class State(Result):
    drawers: int
    wings: dict[str, int]
    vectors_pending: int
    paused: bool
    worker: WorkerState
    queue: QueueState
    upkeep: dict[str, ScheduledPass]
    embedders: int = 0
    sharing: SharingState | None = None


class Drain(Request):
    """Wait until everything is stored, searchable by meaning and shared."""

    timeout: float | None = Field(None, gt=0, description="Give up with an error after this many seconds.")


class DeadLetters(Request):
    """List the jobs that failed for good."""


class DeadJob(Shape):
    job_id: str
    actor: str
    failed_at: str
    error: str


class DeadJobs(Result):
    jobs: list[DeadJob]


class Retry(Request):
    """Put failed jobs back on the queue."""

    job_ids: Annotated[list[str], Several, Positional] = Field([], description="The jobs; by default all.")


class Retried(Result):
    retried: int


class Events(Request):
    """Show the event log: what was stored, briefed or skipped, and why."""

    session: Name | None = Field(None, description="Only this session.")
    hook: Name | None = Field(None, description="Only this hook, such as `capture` or `briefing`.")
    event: Name | None = Field(None, description="Only this event, such as `capture_skipped`.")
    limit: int = Field(50, ge=1, le=100_000, description="The most events to show.")
    tail: bool = Field(True, description="Show the newest events, not the oldest.")


class EventPage(Result):
    session_id: str | None
    event_count: int
    returned: int
    skipped_lines: int
    events: list[dict[str, Any]]


class Pause(Request):
    """Stop recording in every session. What is said meanwhile is never stored."""


class Resume(Request):
    """Record again after a pause."""


class PauseState(Result):
    paused: bool


class Stop(Request):
    """Stop the worker and its private Redis. The next hook or command starts them again."""


class Stopped(Result):
    stopped: bool
    pid: int | None


STATUS = Operation("status", Status, State, "read", "Running", for_agents=Offer("browse"), prints="no_memory")
DRAIN = Operation("drain", Drain, State, "read", "Running", prints="no_memory")
DEAD_LETTERS = Operation("dead-letters", DeadLetters, DeadJobs, "read", "Running")
RETRY = Operation("retry", Retry, Retried, "write", "Running", prints="receipt")
EVENTS = Operation(
    "events", Events, EventPage, "read", "Running", local=True, served=True, for_agents=Offer()
)
PAUSE = Operation("pause", Pause, PauseState, "write", "Running", local=True, served=True, prints="no_memory")
RESUME = Operation(
    "resume", Resume, PauseState, "write", "Running", local=True, served=True, prints="no_memory"
)
STOP = Operation("stop", Stop, Stopped, "write", "Running", local=True, prints="no_memory")
