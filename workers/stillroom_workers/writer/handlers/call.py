"""One caller's request, and the table that binds each operation to its handler."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any, Concatenate, ParamSpec, TypeVar

from stillroom_events.home import Home
from stillroom_events.operations.base import Operation, RequestT, ResultT
from stillroom_events.settings import Settings
from stillroom_palace.palace import Palace
from stillroom_palace.recall.reminders.context import Context
from stillroom_palace.store import wings
from stillroom_workers.events import EventLog
from stillroom_workers.runtime import contexts
from stillroom_workers.runtime.chores import Foreground
from stillroom_workers.runtime.live_settings import LiveSettings
from stillroom_workers.runtime.server import Envelope, Report

T = TypeVar("T")
Parts = ParamSpec("Parts")


@dataclass
class Call:
    home: Home
    palace: Palace
    live_settings: LiveSettings
    events: EventLog
    foreground: Foreground
    # What `handles` gives to the handlers that ask for it.
    _parts: Mapping[type, object]
    envelope: Envelope
    report: Report

    @property
    def cwd(self) -> str:
        return self.envelope.cwd

    @property
    def overrides(self) -> dict[str, Any]:
        return self.envelope.settings

    @cached_property
    def settings(self) -> Settings:
        return self.live_settings.current().overridden(self.overrides)

    def project(self, given: str | None = None) -> str:
        """Return the caller's project folder."""
        if given is None:
            return self.cwd
        below = os.path.join(self.cwd, given)
        # A folder that is not there is kept as it was spelled: old transcripts may name it so.
        return below if os.path.isdir(below) else given

    def wing(self, project: str | None = None) -> str | None:
        """Return the wing of the caller's project, if it has one yet."""
        with self.palace.database.reading() as db:
            return wings.find(db, self.project(project))

    def unknown(self, wing: str | None, room: str | None = None) -> list[str]:
        """Return a warning if the palace has no such wing or room."""
        catalog = self.palace.catalog
        if wing and wing not in catalog.wings:
            return [wings.unknown(wing)]
        return [f"there is no room {room!r}"] if room and room not in catalog.rooms else []

    def patiently(self, work: Callable[[], T], progress: Mapping[str, Any] | None = None) -> T:
        """Do long work, telling the caller meanwhile that the worker is alive. The work may update `progress`."""
        with ThreadPoolExecutor(1, "patient") as pool:
            running = pool.submit(work)
            while wait([running], timeout=1).not_done:
                self.report(dict(progress or {}))
            return running.result()

    def pause(self) -> None:
        """Between two steps, show the caller that the worker is alive and let captures and reads go first."""
        self.report({})
        self.foreground.give_way()

    def context(self, session_id: str | None) -> AbstractContextManager[Context]:
        return contexts.of(self.home, session_id)


HANDLERS: dict[str, Callable[[Call, Any], Any]] = {}


Handler = Callable[Concatenate[Call, RequestT, Parts], ResultT]


def handles(
    operation: Operation[RequestT, ResultT],
) -> Callable[[Handler[RequestT, Parts, ResultT]], Handler[RequestT, Parts, ResultT]]:
    """After the call and the request, a handler is given the worker's parts whose types its parameters name."""

    def bind(handler: Handler[RequestT, Parts, ResultT]) -> Handler[RequestT, Parts, ResultT]:
        needs = [parameter.annotation for parameter in signature(handler).parameters.values()][2:]
        run: Callable[..., ResultT] = handler
        HANDLERS[operation.name] = lambda call, request: run(
            call, request, *(call._parts[kind] for kind in needs)
        )
        return handler

    return bind
