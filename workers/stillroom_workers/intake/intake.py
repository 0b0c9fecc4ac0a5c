"""What reading captures and files into a store takes, and what it must leave out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from stillroom_events.exclusion import Exclusion
from stillroom_events.home import Home
from stillroom_events.home.pauses import Pauses
from stillroom_palace.model.entries import Origin
from stillroom_palace.scouts import Scouts
from stillroom_palace.store.database import Database
from stillroom_palace.transfer.ingest import PAUSED
from stillroom_palace.transfer.screening import Screen
from stillroom_workers.events import EventLog
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.runtime.chores import Foreground
from stillroom_workers.runtime.imports import Import
from stillroom_workers.runtime.live_settings import LiveSettings


@dataclass
class Intake:
    home: Home
    settings: LiveSettings
    events: EventLog
    queue: JobQueue
    # It holds how far each file has been read.
    database: Database
    foreground: Foreground
    scouts: Scouts
    # The imports that a caller is waiting for, by id.
    imports: dict[str, Import] = field(default_factory=dict)

    def refusal(self) -> Callable[[Origin], str | None]:
        pauses, exclusion = Pauses(self.home), Exclusion(self.settings.latest_valid().exclude)

        def reason(origin: Origin) -> str | None:
            if exclusion.covers(origin.project or ""):
                return "excluded"
            if pauses.covers(origin.session_id or "", origin.authored_at, origin.within_s):
                return PAUSED
            return None

        return reason

    def screen(self, further: Sequence[str] = ()) -> Screen:
        return Screen([*self.settings.latest_valid().exclude, *further])
