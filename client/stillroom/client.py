"""The Python client."""

import os
from collections.abc import Callable
from typing import Any

from stillroom.local import exclusion
from stillroom_events.errors import StillroomError, WorkerStalled
from stillroom_events.home import Home, config, launch
from stillroom_events.home.project import NO_PROJECT
from stillroom_events.wire import channel

# Spelled out so that other calls need not import the declarations. A test compares the two.
LOCAL_OPERATIONS = frozenset(
    {
        "backup",
        "demo",
        "diagnose",
        "doctor",
        "events",
        "init",
        "install",
        "key-add",
        "key-list",
        "key-revoke",
        "pause",
        "restore",
        "resume",
        "stop",
        "uninstall",
    }
)
_START_S = 120.0
_SILENCE_S = 30.0


class Client:
    """Runs operations on one palace, starting its worker when needed. Threads can share a client."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        project: str | os.PathLike[str] | None = None,
        on_progress: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        """`project` stands in for the working directory in calls to the worker."""
        self._home = Home(home)
        self._project = None if project is None else os.path.abspath(project)
        self._on_progress = on_progress

    def call(self, op: str, /, **arguments: Any) -> dict[str, Any]:
        """Return what `stillroom OP --json` prints, or raise StillroomError."""
        name = op.replace("_", "-")
        try:
            if name in LOCAL_OPERATIONS:
                from stillroom import local

                return local.perform(self._home, name, arguments, lambda op, given: self._ask(op, given, {}))
            # Whoever calls by hand may just have fixed the cause.
            launch.forget_start_failure(self._home)
            if name in ("wake-up", "interject") and (
                nothing := exclusion.answer(self._home, name, arguments, self._project)
            ):
                return nothing
            if name == "wake-up":
                from stillroom.local.coordination import wake_up

                if arguments.get("project") is None:
                    if self._project == NO_PROJECT:
                        return self._ask(name, arguments, {})
                    if not arguments.get("wing"):
                        arguments["project"] = self._project
                return wake_up(
                    self._home, arguments, lambda given, settings: self._ask(name, given, settings)
                )
            return self._ask(name, arguments, {})
        except WorkerStalled as stall:
            if name != "status":
                raise
            from stillroom.local import stalled

            return stalled.status(self._home, str(stall))
        except OSError as error:
            raise StillroomError(f"{error.filename or self._home.path}: {error.strerror or error}") from error

    def _ask(self, name: str, arguments: dict[str, Any], settings: dict[str, int]) -> dict[str, Any]:
        standpoint = self._standpoint()
        return channel.call(
            self._home,
            name,
            arguments,
            **{**standpoint, "settings": {**standpoint["settings"], **settings}},
            start_s=_START_S,
            silence_s=_SILENCE_S,
            on_progress=self._on_progress,
            outwait_stall=name != "status",
        )

    def _standpoint(self) -> dict[str, Any]:
        """Return what the worker is told about the caller."""
        return {"cwd": self._project, "settings": config.from_environment()}
