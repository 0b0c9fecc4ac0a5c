"""One host session as the hooks see it."""

from __future__ import annotations

from stillroom_events import deadlines
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, launch
from stillroom_events.home.config import Config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any


class Session:
    def __init__(
        self, home: Home, host: str, session_id: str, project: str, overrides: Mapping[str, Any] | None = None
    ) -> None:
        self.home = home
        self.host = host
        self.id = session_id
        self.project = project
        self.config = Config(home, overrides)
        self.excluded = False
        if patterns := self.config.items("exclude"):
            from stillroom_events.exclusion import is_excluded

            self.excluded = is_excluded(project, patterns)

    def emit(self, hook: str, event: str, *, ok: bool = True, **data: Any) -> None:
        if self.id and self.config.emits(hook):
            from stillroom_events import log

            log.append(self.home, log.record(hook, event, self.id, ok, None, data))

    def skipped(self, hook: str, reason: str, **data: Any) -> None:
        self.emit(hook, f"{hook}_skipped", ok=False, reason=reason, **data)

    def ask(
        self,
        operation: str,
        arguments: dict[str, Any],
        *,
        start_s: float = 0,
        settings: Mapping[str, Any] | None = None,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> dict[str, Any]:
        """Call the worker on behalf of this session."""
        from stillroom_events.wire import channel

        return channel.call(
            self.home,
            operation,
            {"session": self.id, "project": self.project, **arguments},
            settings={**self.config.overrides, **(settings or {})},
            start_s=start_s,
            silence_s=deadlines.ANSWER_S,
            meanwhile=meanwhile,
        )

    def wake_worker(self) -> bool:
        return launch.ensure_worker(self.home)


def log_failure(home: Home, hook: str, session_id: str, detail: str, overrides: Mapping[str, Any]) -> None:
    """It takes no `Session`, since making one may be what failed."""
    try:
        emits = Config(home, overrides).emits(hook)
    except StillroomError:
        emits = True
    if emits:
        from stillroom_events import log

        data = {"reason": "hook_error", "detail": detail}
        log.append(home, log.record(hook, f"{hook}_failed", session_id, False, None, data))
