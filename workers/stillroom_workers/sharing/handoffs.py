"""Sessions that have ended here wait on disk until the palace has their last words and can recap them."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stillroom_events.errors import StillroomError
from stillroom_events.operations.coordination import RECAP, Recapped
from stillroom_events.operations.running import STATUS
from stillroom_events.wire import spool
from stillroom_events.wire.callers import DistantCaller
from stillroom_palace.store import wings
from stillroom_workers.events import describe
from stillroom_workers.intake import handoff
from stillroom_workers.intake.handoff import Handoff
from stillroom_workers.intake.intake import Intake
from stillroom_workers.sharing.distant_palace import NOBODY, READ_S, DistantPalace, OutOfReach

_FOLDER = "handoffs"


class Handoffs:
    def __init__(self, intake: Intake, palace: DistantPalace, unsent: Callable[[], int]) -> None:
        self._intake, self._palace, self._unsent = intake, palace, unsent
        self._turn = threading.Lock()

    def keep(self, arguments: dict[str, Any]) -> None:
        spool.put(self._intake.home, _FOLDER, Handoff.model_validate(arguments).model_dump_json().encode())

    def waiting(self) -> list[str]:
        return spool.waiting(self._intake.home, _FOLDER)

    def step(self) -> bool:
        # In the order that things move, so that no record of these sessions is missed on its way.
        due, palace = self.waiting(), self._palace
        if due and not palace.trouble and not self._unsent():
            with suppress(OutOfReach):  # It is in the event log, and they go on waiting.
                queue = palace.call(STATUS.name, {}, NOBODY, READ_S)["queue"]
                if queue["backend"] == "redis" and not queue["pending"]:
                    self.write(due)
        return False

    def write(self, due: list[str]) -> None:
        """The palace must have filed all that these sessions said. Raises OutOfReach."""
        with self._turn:
            for path in map(Path, due):
                try:
                    self._write_one(Handoff.model_validate_json(path.read_bytes()))
                except FileNotFoundError:
                    pass  # Whoever had the turn before has done it.
                except ValidationError as error:
                    self._intake.events.problem("job_failed", actor="hand_off", reason=describe(error))
                path.unlink(missing_ok=True)

    def _write_one(self, job: Handoff) -> None:
        try:
            handoff.write(self._intake, job, partial(self._recap, job))
        except OutOfReach:
            raise
        except StillroomError as error:
            handoff.announce(
                self._intake.events, job, "coordination_skipped", False, reason="no_recap", detail=str(error)
            )

    def _recap(self, job: Handoff, session_id: str) -> Recapped:
        caller = DistantCaller(project=wings.portable(job.project))
        return Recapped.model_validate(self._palace.call(RECAP.name, {"session": session_id}, caller, READ_S))
