"""One host session as the hooks see it."""

from __future__ import annotations

from stillroom_events import channel, launch, log
from stillroom_events.config import Config
from stillroom_events.home import Home
from stillroom_events.project import is_excluded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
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
        self.excluded = is_excluded(project, self.config.items("exclude"))

    def skipped(self, hook: str, reason: str, **data: Any) -> None:
        if self.config.emits(hook):
            event = log.record(hook, f"{hook}_skipped", self.id, False, None, {"reason": reason, **data})
            log.append(self.home, event)

    def ask(
        self,
        operation: str,
        arguments: dict[str, Any],
        *,
        start_s: float,
        answer_s: float,
        settings: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        """Call the worker on behalf of this session."""
        return channel.call(
            self.home,
            operation,
            {"session": self.id, "project": self.project, **arguments},
            settings={**self.config.overrides, **(settings or {})},
            start_s=start_s,
            silence_s=answer_s,
        )

    def wake_worker(self) -> bool:
        return launch.ensure_worker(self.home)
