"""Operations that set Stillroom up and show it off."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from stillroom_events.hosts import HOSTS
from stillroom_events.operations.base import Operation, Positional, Request, Result, Shape

if TYPE_CHECKING:
    HostName = str
else:
    HostName = Literal[*HOSTS, "systemd", "launchd"]


class HostRequest(Request):
    host: Annotated[HostName, Positional] = Field(
        description="The coding agent, or the service manager that is to start upkeep."
    )


class Install(HostRequest):
    """Wire Stillroom into a host, keeping your other settings."""


class Uninstall(HostRequest):
    """Unwire Stillroom from a host, and stop the worker if that was the last. The palace stays."""


class Wired(Result):
    host: str
    settings_file: str
    changed: bool
    # A command that is left for the user to run.
    run: str | None = None
    # What else only the user can do before the hooks run.
    step: str | None = None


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
    Wired,
    "write",
    "Set-up",
    local=True,
    first_screen=(2, "Wire Stillroom in: `stillroom install claude-code`"),
)
UNINSTALL = Operation("uninstall", Uninstall, Unwired, "write", "Set-up", local=True)
DEMO = Operation(
    "demo",
    Demo,
    Played,
    "read",
    "Set-up",
    local=True,
    first_screen=(1, "Watch a session be warned of a mistake, in a throwaway palace"),
)
