"""The one place where a request becomes a call of `Client`."""

from functools import partial
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import Request

from stillroom.client import Client
from stillroom.http.keys import Access
from stillroom.http.permissions import Permissions
from stillroom_events import operations
from stillroom_events.home import Home
from stillroom_events.project import NO_PROJECT

_MOST_CALLS = 64


class Caller(Client):
    """A client that does only what its key permits, and is in no project."""

    def __init__(self, home: Home, permissions: Permissions, access: Access) -> None:
        super().__init__(home.path, project=NO_PROJECT)
        self._permissions, self._access = permissions, access

    def call(self, op: str, /, **arguments: Any) -> dict[str, Any]:
        self._permissions.check(self._access, operations.named(op), arguments)
        return super().call(op, **arguments)


class Gateway:
    def __init__(self, home: Home, permissions: Permissions) -> None:
        self._home, self._permissions = home, permissions
        # Threads of their own, so that slow calls cannot hold up the viewer's files or /health.
        self._threads = CapacityLimiter(_MOST_CALLS)

    def caller(self, request: Request) -> Caller:
        return Caller(self._home, self._permissions, request.state.access)

    async def call(self, request: Request, op: str, /, **arguments: Any) -> dict[str, Any]:
        call = partial(self.caller(request).call, op, **arguments)
        return await to_thread.run_sync(call, limiter=self._threads, abandon_on_cancel=True)
