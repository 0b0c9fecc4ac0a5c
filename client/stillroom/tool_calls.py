"""The event for each call that an agent makes of a memory tool. It holds none of the call's text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stillroom_events import log
from stillroom_events.errors import StillroomError, WorkerUnavailable
from stillroom_events.home import Home
from stillroom_events.home.config import Config
from stillroom_events.operations.base import Operation


@dataclass(frozen=True)
class CallLog:
    home: Home
    surface: str
    # An MCP server is not reliably told which session it serves.
    session_id: str = log.WORKER_LOG
    overrides: Mapping[str, Any] | None = None

    @property
    def is_on(self) -> bool:
        try:
            return Config(self.home, self.overrides).emits("tool")
        except StillroomError:
            return False  # Unreadable settings may be ones that silence the log.

    def note(self, operation: Operation[Any, Any] | None, error: StillroomError | None = None) -> None:
        """`operation` is None if the call was not understood."""
        data = {"surface": self.surface, "operation": operation and operation.name}
        if isinstance(error, WorkerUnavailable):
            data["reason"] = "unavailable"
        elif error:
            data["reason"] = "refused" if operation else "bad_call"
        if self.is_on:
            log.append(self.home, log.record("tool", "tool_called", self.session_id, not error, None, data))
