"""/health: whether the worker answers and its queue moves."""

import asyncio
import time
from dataclasses import dataclass
from typing import Any, Literal

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request
from pydantic import BaseModel

from stillroom.client import Client
from stillroom.http.replies import Json, line
from stillroom.local.care import home_checks
from stillroom_events import __version__
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, launch
from stillroom_events.home.project import NO_PROJECT
from stillroom_events.operations.running import QueueState

# Callers need no key, so however many there are, the worker is asked only this often.
_FRESH_S = 0.5
# Enough for a worker to start. A frozen one is known sooner, by its pulse.
_PATIENCE_S = 10.0


class Verdict(BaseModel):
    """Without a key there is only `status`."""

    status: Literal["ok", "failing"]
    error: str | None = None
    daemon: str | None = None
    version: str | None = None
    queue: QueueState | None = None
    warnings: list[str] | None = None


@dataclass(frozen=True)
class Reading:
    # What `status` returned, if anything.
    state: dict[str, Any] | None
    fault: str | None


class Health:
    def __init__(self, home: Home) -> None:
        self._home, self._client = home, Client(home.path, project=NO_PROJECT)
        self._thread = CapacityLimiter(1)
        self._latest: asyncio.Task[Reading] | None = None
        self._read_at, self._pending = 0.0, 0

    def routes(self) -> APIRouter:
        router = APIRouter(tags=["running"])

        @router.head("/health", include_in_schema=False)
        @router.get(
            "/health",
            response_model=Verdict,
            responses={503: {"model": Verdict, "description": "The worker or its queue is stalled."}},
            openapi_extra={"security": [{}]},
        )
        async def health(request: Request) -> Json:
            """Say whether the worker answers and its queue moves."""
            reading = await self.read()
            verdict: dict[str, Any] = {"status": "failing" if reading.fault else "ok"}
            if request.state.access:
                verdict |= {"daemon": "stillroom", "version": __version__}
                verdict |= {key: reading.state[key] for key in ("queue", "warnings")} if reading.state else {}
                verdict |= {"error": reading.fault} if reading.fault else {}
            return Json(verdict, 503 if reading.fault else 200)

        return router

    async def read(self) -> Reading:
        if self._latest is None or (self._latest.done() and time.monotonic() > self._read_at + _FRESH_S):
            looking = to_thread.run_sync(self._look, limiter=self._thread, abandon_on_cancel=True)
            self._latest = asyncio.create_task(looking)
        try:
            return await asyncio.wait_for(asyncio.shield(self._latest), _PATIENCE_S)
        except TimeoutError:
            return Reading(None, f"the worker did not answer within {_PATIENCE_S:g} s")

    def _look(self) -> Reading:
        try:
            state = self._client.call("status")
            return Reading(state, self._fault(state["queue"]))
        except StillroomError as error:
            return Reading(None, line(error))
        finally:
            self._read_at = time.monotonic()

    def _fault(self, queue: dict[str, Any]) -> str | None:
        if silence := launch.stall(self._home):
            return f"the worker is stalled: it has not responded for {silence:.0f} s"
        # After an outage the captures are old, and a queue that shrinks is catching up.
        shrinks, self._pending = queue["pending"] < self._pending, queue["pending"]
        if shrinks or queue["oldest_s"] <= home_checks.LONGEST_WAIT_S:
            return None
        finding = home_checks.queue(self._home)
        return None if finding.ok else f"the queue is stalled: {finding.detail}"
