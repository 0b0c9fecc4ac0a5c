"""The one place where a request becomes a call of `Client`."""

import os
import re
from asyncio import CancelledError
from datetime import timedelta, timezone
from functools import cache, partial
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import Request

from stillroom.client import Client
from stillroom.http.permissions import Permissions
from stillroom.http.replies import Refused
from stillroom.local import exclusion
from stillroom.local.keys import Access
from stillroom_events import operations
from stillroom_events.coordination import folder as coordination
from stillroom_events.home import Home
from stillroom_events.home.project import NO_PROJECT
from stillroom_events.operations.diagnosis import DIAGNOSE
from stillroom_events.operations.recall import WAKE_UP
from stillroom_events.times import Clock

_MOST_CALLS, _MOST_READ_ONLY_CALLS = 64, 8
_ZONE = re.compile(r"([\w+/:-]{1,64}) (-?\d{1,5})", re.ASCII)
_DAY_S = 86_400
_FILES_UNREAD = (
    "a session is also given the project's coordination files."
    " The server reads them only if the project is in the setting `http_folders`"
)


class Caller(Client):
    """A client that does only what its key permits, and is in no project."""

    def __init__(
        self,
        home: Home,
        permissions: Permissions,
        access: Access,
        *,
        is_agent: bool = False,
        clock: Clock | None = None,
    ) -> None:
        super().__init__(home.path, project=NO_PROJECT)
        self._permissions, self._access, self._is_agent = permissions, access, is_agent
        self._clock = clock

    def call(self, op: str, /, **arguments: Any) -> dict[str, Any]:
        operation = operations.named(op)
        self._permissions.check(self._access, operation, arguments)
        if self._access.read_only and operation is DIAGNOSE:
            # The live calls start the owner's programs and use the owner's key.
            arguments["skip_live"] = True
        if operation is WAKE_UP and arguments.get("wing") and arguments.get("project") is None:
            return self._briefing(arguments)
        return super().call(op, **arguments)

    def _briefing(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Brief on a wing as a session in its folder would be, as far as the server may read there."""
        known = super().call("rooms", wing=arguments["wing"])["folders"]
        folders = [folder for own in known.values() for folder in own]
        refusals = [exclusion.answer(self._home, WAKE_UP.name, {"project": one}, None) for one in folders]
        allowed = [folder for folder, refusal in zip(folders, refusals, strict=True) if not refusal]
        if not allowed and (refusal := next(iter(refusals), None)):
            return refusal
        here = [folder for folder in allowed if os.path.isdir(folder)]
        project = next(filter(self._permissions.allows_project, here), None)
        briefing = super().call(WAKE_UP.name, **{**arguments, "project": project})
        if project is None and any(map(coordination.find, here)):
            briefing["warnings"].append(_FILES_UNREAD)
        return briefing

    def _standpoint(self) -> dict[str, Any]:
        own = {"read_only": self._access.read_only, "agent": self._is_agent, "clock": self._clock}
        return super()._standpoint() | own


class Gateway:
    def __init__(self, home: Home, permissions: Permissions) -> None:
        self.home, self._permissions = home, permissions
        # Each key has threads of its own, so its slow calls hold up no other key, static file or /health.
        self._threads = cache(_threads_for)

    def caller(self, request: Request) -> Caller:
        # Its project is in that header, so its notes would land in the wrong wing.
        if "X-Stillroom-Caller" in request.headers:
            raise Refused(400, "this server takes no calls from a relay; update Stillroom on your machine")
        is_agent = getattr(request.state, "is_agent", False)
        clock = _clock(zone) if (zone := request.headers.get("X-Time-Zone")) else None
        return Caller(self.home, self._permissions, request.state.access, is_agent=is_agent, clock=clock)

    async def call(self, request: Request, op: str, /, **arguments: Any) -> dict[str, Any]:
        call = partial(self.caller(request).call, op, **arguments)
        threads = self._threads(request.state.access)
        try:
            return await to_thread.run_sync(call, limiter=threads, abandon_on_cancel=True)
        except CancelledError:
            # Only a stopping server cancels a request.
            raise Refused(503, "the server is stopping; send the call again") from None


def _clock(zone: str) -> Clock:
    given = _ZONE.fullmatch(zone)
    if not given or abs(ahead_s := int(given[2])) >= _DAY_S:
        raise Refused(
            400, "bad X-Time-Zone header: give a zone and its seconds ahead of UTC, as in `Asia/Tokyo 32400`"
        )
    return given[1], str(timezone(timedelta(seconds=ahead_s))), ahead_s


def _threads_for(access: Access) -> CapacityLimiter:
    return CapacityLimiter(_MOST_READ_ONLY_CALLS if access.read_only else _MOST_CALLS)
