"""The one place where a request becomes a call of `Client`."""

from asyncio import CancelledError
from functools import partial
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import Request
from pydantic import ValidationError

from stillroom.client import Client
from stillroom.http.keys import Access
from stillroom.http.permissions import Permissions
from stillroom.http.replies import Refused
from stillroom_events import operations
from stillroom_events.callers import HEADER, DistantCaller
from stillroom_events.home import Home
from stillroom_events.operations.base import first_problem
from stillroom_events.operations.diagnosis import DIAGNOSE
from stillroom_events.project import NO_PROJECT

_MOST_CALLS = 64


class Caller(Client):
    """A client that does only what its key permits, and is in no project."""

    def __init__(self, home: Home, permissions: Permissions, access: Access) -> None:
        super().__init__(home.path, project=NO_PROJECT)
        self._permissions, self._access = permissions, access

    def call(self, op: str, /, **arguments: Any) -> dict[str, Any]:
        operation = operations.named(op)
        self._permissions.check(self._access, operation, arguments)
        if self._access.read_only and operation is DIAGNOSE:
            # The live calls start the owner's programs and use the owner's key.
            arguments["skip_live"] = True
        return super().call(op, **arguments)


class RelayedCaller(Caller):
    """A caller on another machine, with the project and the settings that its relay reports."""

    def __init__(self, home: Home, permissions: Permissions, access: Access, header: str) -> None:
        super().__init__(home, permissions, access)
        try:
            self._distant = DistantCaller.model_validate_json(header)
        except ValidationError as error:
            raise Refused(400, f"bad {HEADER} header: {first_problem(error)}") from None

    def _standpoint(self) -> dict[str, Any]:
        distant = self._distant
        return {"cwd": distant.project, "settings": distant.settings, "compacted_at": distant.compacted_at}


class Gateway:
    def __init__(self, home: Home, permissions: Permissions) -> None:
        self.home, self._permissions = home, permissions
        # Threads of their own, so that slow calls cannot hold up the viewer's files or /health.
        self._threads = CapacityLimiter(_MOST_CALLS)

    def caller(self, request: Request) -> Caller:
        if header := request.headers.get(HEADER):
            return RelayedCaller(self.home, self._permissions, request.state.access, header)
        return Caller(self.home, self._permissions, request.state.access)

    async def call(self, request: Request, op: str, /, **arguments: Any) -> dict[str, Any]:
        call = partial(self.caller(request).call, op, **arguments)
        try:
            return await to_thread.run_sync(call, limiter=self._threads, abandon_on_cancel=True)
        except CancelledError:
            # Only a stopping server cancels a request.
            raise Refused(503, "the server is stopping; send the call again") from None
