"""One caller's request, and the table that binds each operation to its handler."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from stillroom_events.operations.base import Operation, RequestT, ResultT
from stillroom_events.settings import Settings
from stillroom_events.wire.callers import SessionMarks
from stillroom_palace.store import wings
from stillroom_workers.runtime import contexts, patience

if TYPE_CHECKING:
    from stillroom_workers.writer.worker import Worker

T = TypeVar("T")


@dataclass
class Call:
    worker: "Worker"
    overrides: dict[str, Any]
    cwd: str
    # Tells the caller how far the work is, and that the worker is alive.
    report: Callable[[dict[str, Any]], None]
    # Those of a session on another machine.
    marks: SessionMarks | None = None
    read_only: bool = False

    @cached_property
    def settings(self) -> Settings:
        return self.worker.settings.current().overridden(self.overrides)

    def project(self, given: str | None = None) -> str:
        """Return the caller's project folder."""
        if given is None:
            return self.cwd
        below = os.path.join(self.cwd, given)
        # A folder that is not there is kept as it was spelled: old transcripts may name it so.
        return below if os.path.isdir(below) else given

    def wing(self, project: str | None = None) -> str | None:
        """Return the wing of the caller's project, if it has one yet."""
        with self.worker.palace.database.reading() as db:
            return wings.find(db, self.project(project))

    def unknown(self, wing: str | None, room: str | None = None) -> list[str]:
        """Return a warning if the palace has no such wing or room."""
        catalog = self.worker.palace.catalog
        if wing and wing not in catalog.wings:
            return [wings.unknown(wing)]
        return [f"there is no room {room!r}"] if room and room not in catalog.rooms else []

    def patiently(self, work: Callable[[], T], progress: Mapping[str, Any] | None = None) -> T:
        """Do long work, telling the caller meanwhile that the worker is alive. The work may update `progress`."""
        return patience.patiently(work, lambda: self.report(dict(progress or {})), every_s=1)

    def context(self, session_id: str | None) -> AbstractContextManager[contexts.Context]:
        return contexts.of(self.worker.home, session_id, self.marks)


HANDLERS: dict[str, Callable[[Call, Any], Any]] = {}


def handles(
    operation: Operation[RequestT, ResultT],
) -> Callable[[Callable[[Call, RequestT], ResultT]], Callable[[Call, RequestT], ResultT]]:
    def bind(handler: Callable[[Call, RequestT], ResultT]) -> Callable[[Call, RequestT], ResultT]:
        HANDLERS[operation.name] = handler
        return handler

    return bind
