"""Turning a call on this machine into one that the palace's machine can answer."""

import os
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_events.home import config
from stillroom_events.home.pauses import Pauses
from stillroom_events.home.project import ELSEWHERE
from stillroom_events.masking import mask
from stillroom_events.operations.base import Operation, Reach, RequestT
from stillroom_events.operations.graph import FactSet, Triple
from stillroom_events.wire import jobs
from stillroom_events.wire.callers import SENT_SETTINGS, DistantCaller
from stillroom_palace.knowledge.graph import facts
from stillroom_palace.store import wings
from stillroom_workers.intake.intake import Intake
from stillroom_workers.runtime import contexts, patience
from stillroom_workers.runtime.chores import Chore, Chores
from stillroom_workers.runtime.server import Envelope, Report
from stillroom_workers.sharing.distant_palace import QUICK_S, READ_S, DistantPalace, OutOfReach
from stillroom_workers.sharing.handoffs import Handoffs
from stillroom_workers.sharing.outbox import Outbox

_CATCH_UP_S = 0.4
_ALIVE_EVERY_S = 5.0


@dataclass
class RelayedCall:
    intake: Intake
    palace: DistantPalace
    outbox: Outbox
    handoffs: Handoffs
    sending: Chore
    chores: Chores
    envelope: Envelope
    report: Report

    def forward(
        self, operation: Operation[RequestT, Any], request: RequestT, patience_s: float | None = None
    ) -> dict[str, Any]:
        if operation.marked(Reach.PATH):
            raise StillroomError(f"run `stillroom {operation.name}` on the machine that holds the palace")
        palace = self.palace
        ask = partial(
            palace.call, operation.name, portable(operation, request), self._caller(operation, request)
        )
        if _is_a_hooks(operation, request):
            # Or every prompt and tool call would wait while this machine is offline.
            if palace.trouble:
                raise OutOfReach(palace.trouble)
            if operation.after_captures:
                self._let_captures_leave()
            return ask(QUICK_S)
        if operation.access == "read" and not operation.lengthy:
            patience_s = patience_s or READ_S
        return patience.patiently(partial(ask, patience_s), lambda: self.report({}), _ALIVE_EVERY_S)

    def _caller(self, operation: Operation[RequestT, Any], request: RequestT) -> DistantCaller:
        project = self.envelope.cwd
        if (named := _given(operation, request, Reach.PROJECT)) is not None:
            project = named if named.startswith(ELSEWHERE) else os.path.join(project, named)
        return DistantCaller(
            project=wings.portable(project),
            settings=self._own_settings(),
            marks=contexts.marks(self.intake.home, _given(operation, request, Reach.RECORDS)),
            read_only=self.envelope.read_only,
        )

    def _own_settings(self) -> dict[str, Any]:
        """Return those that this machine has set. For the rest, the palace's machine decides."""
        home, overrides = self.intake.home, self.envelope.settings
        settings = self.intake.settings.current().overridden(overrides)
        own = settings.model_dump(include={*config.from_file(home), *overrides} & SENT_SETTINGS)
        return {**own, "paused": settings.paused or Pauses(home).active}

    def _let_captures_leave(self) -> None:
        deadline = time.monotonic() + _CATCH_UP_S
        while (
            self.outbox.unsent(self.intake.queue, [jobs.LIVE])
            and not self.outbox.trouble
            and time.monotonic() < deadline
        ):
            time.sleep(0.005)


def portable(operation: Operation[RequestT, Any], request: RequestT) -> dict[str, Any]:
    """Return the arguments to send. Those left out take the palace's defaults, and times keep this machine's zone."""
    arguments = request.model_dump(
        mode="json", exclude_unset=True, exclude=set(operation.marked(Reach.PROJECT))
    )
    # A secret that is to be erased has to be named.
    if operation.access == "destructive":
        return arguments
    sent: dict[str, Any] = {name: _masked(value) for name, value in arguments.items()}
    if isinstance(request, FactSet):
        sent["value"] = facts.masked_object(sent["key"], "has_value", sent["value"])
    elif isinstance(request, Triple):
        for name in filter(sent.get, ("object", "replaces")):
            sent[name] = facts.masked_object(sent["subject"], sent["predicate"], sent[name])
    return sent


def _masked(value: object) -> object:
    if isinstance(value, list):
        return [_masked(item) for item in value]
    return mask(value) if isinstance(value, str) else value


def _is_a_hooks(operation: Operation[RequestT, Any], request: RequestT) -> bool:
    """A hook names its session wherever it can. A person who leaves it out can wait."""
    return operation.for_hooks and all(getattr(request, name) for name in operation.marked(Reach.RECORDS))


def _given(operation: Operation[RequestT, Any], request: RequestT, reach: Reach) -> str | None:
    return next((getattr(request, name) for name in operation.marked(reach)), None)
