"""The worker's side of the event log, on structlog."""

from collections.abc import Callable
from typing import Any

import structlog
from pydantic import ValidationError
from structlog.typing import EventDict

from stillroom_events import log
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.masking import mask
from stillroom_events.operations.base import first_problem
from stillroom_events.settings import Settings


class _SessionFiles:
    def __init__(self, home: Home) -> None:
        self._home = home

    def msg(self, **event: Any) -> None:
        log.append(self._home, event)


class EventLog:
    def __init__(self, home: Home, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self._logger = structlog.wrap_logger(
            _SessionFiles(home), [self._drop_if_silenced, _shape], wrapper_class=structlog.BoundLogger
        )

    def emit(
        self,
        hook: str,
        event: str,
        session_id: str | None,
        *,
        ok: bool = True,
        text: str | None = None,
        **data: Any,
    ) -> None:
        self._logger.msg(event, hook=hook, sid=session_id or log.WORKER_LOG, ok=ok, text=text, data=data)

    def problem(self, event: str, **data: Any) -> None:
        self.emit("worker", event, None, ok=False, **data)

    def _drop_if_silenced(self, logger: object, method: str, event: EventDict) -> EventDict:
        if not self._settings().emits(event["hook"]):
            raise structlog.DropEvent
        return event


def _shape(logger: object, method: str, event: EventDict) -> EventDict:
    return log.record(event["hook"], event["event"], event["sid"], event["ok"], event["text"], event["data"])


def describe(error: BaseException | None) -> str:
    """Put a failure in one masked line."""
    if isinstance(error, ValidationError):
        return f"bad field {first_problem(error)}"
    first_line = mask(str(error)).partition("\n")[0][:300]
    return first_line if isinstance(error, StillroomError) else f"{type(error).__name__}: {first_line}"
