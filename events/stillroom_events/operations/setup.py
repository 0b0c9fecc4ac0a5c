"""Operations that set Stillroom up and show it off."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from stillroom_events.hosts import HOSTS
from stillroom_events.operations.base import Operation, Positional, Request, Result, Shape
from stillroom_events.operations.filing import Mined
from stillroom_events.operations.lessons import Lesson
from stillroom_events.operations.upkeep import Milestone

if TYPE_CHECKING:
    HostName = str
else:
    HostName = Literal[*HOSTS, "systemd", "launchd"]


class HostRequest(Request):
    host: Annotated[HostName | None, Positional] = Field(
        None, description="Only this coding agent, or the service manager that is to start upkeep."
    )


class Install(HostRequest):
    """Connect the agents on this machine and import their history, or only connect one host."""

    yes: bool = Field(False, description="With no host, go ahead without asking.")


class Uninstall(HostRequest):
    """Disconnect every host or one, and stop the worker after the last. The palace stays."""


class HostOutcome(Shape):
    host: str
    title: str
    # What an install changes, and how many past sessions the host has.
    files: list[str] = Field(default_factory=list)
    sessions: int = 0
    # The host's own plugin system runs Stillroom, and that is left alone.
    plugin: bool = False
    changed: bool = False
    step: str | None = None
    error: str | None = None


class Past(Shape):
    """A wing's top lessons, or else the latest work."""

    wing: str | None = None
    lessons: list[Lesson] = Field(default_factory=list)
    recent: list[Milestone] = Field(default_factory=list)


class Wired(Result):
    # With no host given, these two are null and `hosts` tells of each.
    host: str | None = None
    settings_file: str | None = None
    hosts: list[HostOutcome] = Field(default_factory=list)
    ok: bool = True
    changed: bool
    # A command that is left for the user to run.
    run: str | None = None
    # What else only the user can do before the hooks run.
    step: str | None = None


class Installed(Wired):
    # False for the preview.
    done: bool = True
    mined: Mined | None = None
    past: Past | None = None


class Unwired(Wired):
    # Whether a worker was ended, as nothing is installed any more.
    stopped: bool = False


class Demo(Request):
    """Play a mistake in two sessions through the real hooks, and show the third being warned of it."""


class Turn(Shape):
    role: str
    text: str


class Played(Result):
    first_session: list[Turn]
    second_session: list[Turn]
    third_session: list[Turn]
    briefing: str
    queue_backend: str


INSTALL = Operation(
    "install",
    Install,
    Installed,
    "write",
    "Set-up",
    local=True,
    previews=True,
    first_screen=(1, "Connect your coding agents, and import their past sessions"),
    prints="no_memory",
)
UNINSTALL = Operation("uninstall", Uninstall, Unwired, "write", "Set-up", local=True, prints="no_memory")
DEMO = Operation("demo", Demo, Played, "read", "Set-up", local=True)
