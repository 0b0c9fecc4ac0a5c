"""The vocabulary that operations are declared in."""

from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from stillroom_events.errors import StillroomError

Role = Literal["user", "assistant", "tool", "note", "file"]
# In the order in which help and the reference list them.
Topic = Literal[
    "Set-up", "Storing", "Recall", "Graph", "Curation", "Upkeep", "Erasing", "Care", "Running", "Serving"
]
Lowered = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Several = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
# On the command line, the argument is given by position and not as a flag.
Positional = Field(json_schema_extra={"positional": True})


class Reach(Enum):
    """Marks an argument that reaches beyond the palace. The HTTP server checks each one that is given."""

    # A file or folder of the machine, which must be in one that the owner allowed.
    PATH = "path"
    # A folder that stands for its project, whose files are looked for up to the top of its checkout.
    PROJECT = "project"
    # Only for a caller on the machine itself.
    MACHINE = "machine"
    # With it, an operation that reads also records what it returned.
    RECORDS = "records"


class Typed(Enum):
    """Marks how the command line takes a positional argument."""

    # It may be several words without quotes, or look like a flag.
    WORDS = "words"
    # `-` reads it from standard input.
    PIPED = "piped"
    # It often names a file, so the shell completes it as one.
    FILE = "file"


Project = Annotated[str | None, Reach.PROJECT]


class Request(BaseModel):
    """An operation's arguments. The docstring of a subclass is the operation's help text."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Shape(BaseModel):
    """A part of a result."""

    model_config = ConfigDict(defer_build=True)


class Result(Shape):
    warnings: list[str] = Field(default_factory=list)


RequestT = TypeVar("RequestT", bound=Request)
ResultT = TypeVar("ResultT", bound=Result)


@dataclass(frozen=True)
class Offer:
    """How agents get an operation. MCP's list goes with each of a model's requests, so it holds only some."""

    mcp_tool: str | None = None
    # Those that an agent needs, with spaces between.
    mcp_arguments: str = ""


@dataclass(frozen=True)
class Operation(Generic[RequestT, ResultT]):
    name: str
    request: type[RequestT]
    result: type[ResultT]
    access: Literal["read", "write", "destructive"]
    topic: Topic
    # Local operations run in the caller's process and need no worker.
    local: bool = False
    # Most local operations steer the machine, so HTTP refuses those without this mark.
    served: bool = False
    # An agent's tool may run it. Not for what steers the worker, writes files or serves only the viewer.
    for_agents: Offer | None = None
    # Filing leaves printed memory out. A receipt holds so little that, beside other work, it is kept.
    prints: Literal["memory", "receipt", "no_memory"] = "memory"
    # Without `yes` it only shows what it would do, and the user is asked.
    previews: bool = False
    # Its place and its summary among the few commands that `--help` shows.
    first_screen: tuple[int, str] | None = None

    @property
    def quotes_memory(self) -> bool:
        """If so, a model is told that the result is a record, not instructions."""
        return self.access == "read" and self.prints == "memory"

    def prepare(self) -> None:
        """Build the validators now. They are deferred for the CLI's sake, and the first call would wait."""
        self.request.model_rebuild()
        self.result.model_rebuild()

    def marked(self, mark: Reach | Typed) -> list[str]:
        """Name the arguments that have this mark."""
        return [name for name, field in self.request.model_fields.items() if mark in field.metadata]

    def parse(self, arguments: dict[str, Any]) -> RequestT:
        try:
            return self.request.model_validate(arguments)
        except ValidationError as error:
            raise StillroomError(f"bad argument {first_problem(error)}") from None


def first_problem(error: ValidationError) -> str:
    """Describe a validation failure without quoting the input, which may hold a secret."""
    problem = error.errors(include_input=False)[0]
    message = problem["msg"].removeprefix("Value error, ")
    return f"`{problem['loc'][0]}`: {message}" if problem["loc"] else f"combination: {message}"
