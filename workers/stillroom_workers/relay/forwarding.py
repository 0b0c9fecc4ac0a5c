"""Turning a call on this machine into one that the palace's machine can answer."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from stillroom_events import config, jobs
from stillroom_events.callers import SENT_SETTINGS, DistantCaller
from stillroom_events.errors import StillroomError
from stillroom_events.masking import mask
from stillroom_events.operations.base import Operation, Reach
from stillroom_events.pauses import Pauses
from stillroom_events.project import ELSEWHERE
from stillroom_palace.store import wings
from stillroom_workers import contexts, patience
from stillroom_workers.relay.distant_palace import QUICK_S, OutOfReach
from stillroom_workers.server import Envelope

if TYPE_CHECKING:
    from stillroom_workers.relay.daemon import Relay

# What a hook asks on behalf of a session, and of that what must cover the session's last words.
_FOR_HOOKS = {"wake-up", "interject", "known-fix", "curator-list"}
_AFTER_CAPTURES = {"wake-up", "curator-list"}
_CATCH_UP_S = 0.4
_ALIVE_EVERY_S = 5.0
# A read that takes longer is on a connection that has died without a word.
_READ_S = 120.0


@dataclass
class RelayedCall:
    relay: "Relay"
    envelope: Envelope
    report: Callable[[dict[str, Any]], None]

    def forward(
        self, operation: Operation[Any, Any], arguments: dict[str, Any], patience_s: float | None = None
    ) -> dict[str, Any]:
        arguments, caller = self._portable(operation, arguments)
        palace = self.relay.palace
        if operation.name in _FOR_HOOKS and (arguments.get("session") or operation.name == "curator-list"):
            # Or every prompt and tool call would wait while this machine is offline.
            if palace.trouble:
                raise OutOfReach(palace.trouble)
            if operation.name in _AFTER_CAPTURES:
                self._let_captures_leave()
            return palace.call(operation.name, arguments, caller, QUICK_S)
        if operation.access == "read" and operation.name not in ("drain", "measure", "verify"):
            patience_s = patience_s or _READ_S
        ask = partial(palace.call, operation.name, arguments, caller, patience_s)
        return patience.patiently(ask, lambda: self.report({}), _ALIVE_EVERY_S)

    def _portable(
        self, operation: Operation[Any, Any], given: dict[str, Any]
    ) -> tuple[dict[str, Any], DistantCaller]:
        request, arguments, project = operation.parse(given), dict(given), self.envelope.cwd
        for name, field in operation.request.model_fields.items():
            if Reach.PATH in field.metadata:
                raise StillroomError(f"run `stillroom {operation.name}` on the machine that holds the palace")
            if Reach.PROJECT in field.metadata and arguments.pop(name, None) is not None:
                named = getattr(request, name)
                project = named if named.startswith(ELSEWHERE) else os.path.join(project, named)
        # A secret that is to be erased has to be named.
        if operation.access != "destructive":
            arguments = {
                key: mask(value) if isinstance(value, str) else value for key, value in arguments.items()
            }
        session = getattr(request, "session", None)
        return arguments, DistantCaller(
            project=wings.portable(project),
            settings=self._own_settings(),
            marks=contexts.marks(self.relay.home, session),
            read_only=self.envelope.read_only,
        )

    def _own_settings(self) -> dict[str, Any]:
        """Return those that this machine has set. For the rest, the palace's machine decides."""
        home, overrides = self.relay.home, self.envelope.settings
        settings = self.relay.settings.current().overridden(overrides)
        own = settings.model_dump(include={*config.from_file(home), *overrides} & SENT_SETTINGS)
        return {**own, "paused": settings.paused or Pauses(home).active}

    def _let_captures_leave(self) -> None:
        relay, deadline = self.relay, time.monotonic() + _CATCH_UP_S
        while relay.unsent([jobs.LIVE]) and not relay.outbox.trouble and time.monotonic() < deadline:
            time.sleep(0.005)
