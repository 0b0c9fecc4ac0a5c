"""Settings that follow `config.toml` while the worker runs."""

from stillroom_events import settings
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, config
from stillroom_events.home.pauses import Pauses
from stillroom_events.settings import Settings


class LiveSettings:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._stamp = config.file_stamp(home)
        self.at_start = self._latest = settings.for_worker(home)
        self._outdated = False

    def current(self) -> Settings:
        """Return what the file says now, or raise StillroomError if that is not valid."""
        if (stamp := config.file_stamp(self._home)) != self._stamp:
            self._latest, self._stamp = settings.for_worker(self._home), stamp
        return self._latest

    def latest_valid(self) -> Settings:
        try:
            return self.current()
        except StillroomError:
            return self._latest  # Every call reports the fault; jobs need not fail for it too.

    def paused(self) -> bool:
        return Pauses(self._home).active or self.current().paused

    def need_restart(self) -> bool:
        """Once true it stays so, or a worker that had begun to stop would not come back."""
        if self.at_start.differences(self.latest_valid()):
            self._outdated = True
        return self._outdated
