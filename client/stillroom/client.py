"""The Python client."""

import os
from collections.abc import Callable
from typing import Any

from stillroom_events import channel, config, launch
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home

# Spelled out so that other calls need not import the declarations. A test compares the two.
LOCAL_OPERATIONS = frozenset({"demo", "events", "install", "pause", "resume", "stop", "uninstall"})
_START_S = 120.0
_SILENCE_S = 30.0


class Client:
    """Runs operations on one palace, starting its worker when needed. Threads can share a client."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        on_progress: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        self._home = Home(home)
        self._on_progress = on_progress

    def call(self, op: str, /, **arguments: Any) -> dict[str, Any]:
        """Return what `stillroom OP --json` prints, or raise StillroomError."""
        name = op.replace("_", "-")
        try:
            if name in LOCAL_OPERATIONS:
                from stillroom import local

                return local.perform(self._home, name, arguments)
            # Whoever calls by hand may just have fixed the cause.
            launch.forget_start_failure(self._home)
            return channel.call(
                self._home,
                name,
                arguments,
                settings=config.from_environment(),
                start_s=_START_S,
                silence_s=_SILENCE_S,
                on_progress=self._on_progress,
            )
        except OSError as error:
            raise StillroomError(f"{error.filename or self._home.path}: {error.strerror or error}") from error
