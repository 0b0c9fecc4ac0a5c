"""How a home's worker and its HTTP server are reached."""

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from stillroom_events.home import Home
from stillroom_events.home.locks import ProcessLock
from stillroom_events.wire import channel

Ask = Callable[[str, dict[str, Any]], dict[str, Any]]
SERVER_LOCK, SERVER_ADDRESS = "http", "http.url"
_START_S = 120.0
_SILENCE_S = 30.0


class Connection(NamedTuple):
    home: Home
    # Returns what the worker is told about the caller.
    standpoint: Callable[[], dict[str, Any]]
    on_progress: Callable[[dict[str, Any]], None] | None

    def ask(self, name: str, arguments: dict[str, Any], settings: Mapping[str, int] = {}) -> dict[str, Any]:
        standpoint = self.standpoint()
        return channel.call(
            self.home,
            name,
            arguments,
            **{**standpoint, "settings": {**standpoint["settings"], **settings}},
            start_s=_START_S,
            silence_s=_SILENCE_S,
            on_progress=self.on_progress,
            outwait_stall=name != "status",
        )


def running_at(home: Home) -> str | None:
    """Return the address of this home's server, if one runs. It signs its lock once that is written."""
    holder = ProcessLock(home, SERVER_LOCK).holder()
    if not (holder and holder[0]):
        return None
    with open(os.path.join(home.run, SERVER_ADDRESS), encoding="utf-8") as file:
        return file.read()
