"""What wiring a host consists of: its hooks, its other parts, and the step that is left to the user."""

import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from stillroom_events.errors import StillroomError

HOOK_COMMAND = "stillroom-hook"
SERVER = "stillroom"


@dataclass(frozen=True)
class Wiring:
    """What a host's settings hold of Stillroom's hooks."""

    path: Path
    # The hook programs that they run, and the homes that they name.
    commands: list[str] = field(default_factory=list)
    homes: list[str] = field(default_factory=list)
    # The events that have no hook of ours.
    missing: list[str] = field(default_factory=list)
    # The host's own plugin system runs the hooks, and `uninstall` leaves that alone.
    plugin: bool = False
    # The setting that switches all hooks off, if it is set.
    disabled: str = ""

    @property
    def is_wired(self) -> bool:
        return bool(self.commands) or self.plugin


class Part(Protocol):
    """One thing that an install puts in place. Both changes say whether they changed anything."""

    @property
    def path(self) -> Callable[[], Path]: ...

    def check(self) -> object:
        """Raise StillroomError if it could not be changed, as when its file is broken."""

    def install(self, warnings: list[str]) -> bool: ...

    def uninstall(self) -> bool: ...


class Hooks(Part, Protocol):
    def wiring(self) -> Wiring: ...


@dataclass(frozen=True)
class Installer:
    name: str
    title: str
    hooks: Hooks
    others: tuple[Part, ...]
    # The files that the host writes when it is used. By them the doctor notices hooks that never fire.
    sessions: Callable[[], Iterable[Path]]
    # What only the user can do before hooks run, such as trusting them.
    step: str | None = None
    # The host's command, if that is not its name.
    program: str | None = None
    # When the host last used one of its `sessions`.
    used_at: Callable[[Path], float] = os.path.getmtime
    # How many sessions one of these files holds.
    count_in: Callable[[Path], int] = lambda path: 1

    def is_present(self) -> bool:
        """An editor's agent may have no command, and a new one no files yet."""
        with suppress(StillroomError, OSError):  # What cannot be read is there.
            folders = {part.path().parent for part in (self.hooks, *self.others)} - {Path.home()}
            return bool(
                shutil.which(self.program or self.name)
                or any(folder.is_dir() for folder in folders)
                or any(self.sessions())
            )
        return True

    def files(self) -> list[Path]:
        """Return what an install would change, or raise if it could not."""
        return list(dict.fromkeys(part.path() for part in reversed(self._checked_parts())))

    def install(self) -> dict[str, Any]:
        """Wire in this installation, in place of any earlier one."""
        warnings: list[str] = []
        changes = [part.install(warnings) for part in self._checked_parts()]
        if (wiring := self.hooks.wiring()).disabled:
            warnings.append(
                f"{wiring.disabled} is set in {wiring.path}: nothing is recorded until you remove it"
            )
        return {**self._report(changes), "warnings": warnings, "step": self.step}

    def uninstall(self) -> dict[str, Any]:
        """Remove what any Stillroom installation wired in. The palace is left as it is."""
        return self._report([part.uninstall() for part in reversed(self._checked_parts())])

    def _checked_parts(self) -> list[Part]:
        """A broken file stops the work before anything has changed."""
        parts = [*self.others, self.hooks]
        for part in parts:
            part.check()
        return parts

    def _report(self, changes: list[bool]) -> dict[str, Any]:
        return {"host": self.name, "settings_file": str(self.hooks.wiring().path), "changed": any(changes)}


def chosen_home() -> str | None:
    """Return the home to write into the settings: the host may be started where the variable is not set."""
    home = os.environ.get("STILLROOM_HOME")
    return os.path.abspath(os.path.expanduser(home)) if home else None
