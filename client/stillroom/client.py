"""The Python client."""

import os
from collections.abc import Callable
from typing import Any

from stillroom.connection import Connection
from stillroom.local import exclusion, handlers
from stillroom_events.errors import StillroomError, WorkerStalled
from stillroom_events.home import Home, config, launch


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
        connection = Connection(self._home, self._standpoint, self._on_progress)
        try:
            if name in handlers.HANDLERS:
                return handlers.perform(connection, name, arguments)
            # Whoever calls by hand may just have fixed the cause.
            launch.forget_start_failure(self._home)
            if name in ("wake-up", "interject") and (
                nothing := exclusion.answer(self._home, name, arguments, self._project)
            ):
                return nothing
            if name == "wake-up":
                from stillroom.local.coordination import wake_up

                return wake_up(connection, arguments, self._project)
            return connection.ask(name, arguments)
        except WorkerStalled as stall:
            if name != "status":
                raise
            from stillroom.local import stalled

            return stalled.status(self._home, str(stall))
        except OSError as error:
            raise StillroomError(f"{error.filename or self._home.path}: {error.strerror or error}") from error

    def _standpoint(self) -> dict[str, Any]:
        """Return what the worker is told about the caller."""
        return {"cwd": self._project, "settings": config.from_environment()}
