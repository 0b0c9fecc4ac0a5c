"""When capture was paused.

The host keeps writing its transcript during a pause, so the times are recorded: what was said then stays
out of the palace when that transcript is read later.
"""

from __future__ import annotations

import os
import time

from stillroom_events import quickjson
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, file_name, write_atomically

_FOREVER = float("inf")
# The host writes a turn's last rows just after the hook that reports it.
_TRANSCRIPT_LAG_S = 2.0


class Pauses:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._path = home.join("pauses", "all.json")
        self._session_spans: dict[str, list[list[float]]] = {}

    @property
    def active(self) -> bool:
        return _lasts(self._read(self._path))

    def pause(self) -> None:
        if not _lasts(spans := self._read(self._path)):
            self._write(self._path, [*spans, [time.time(), _FOREVER]])

    def resume(self) -> None:
        if _lasts(spans := self._read(self._path)):
            spans[-1][1] = time.time()
            self._write(self._path, spans)

    def note_session(self, session_id: str, *, paused: bool, starting: bool) -> None:
        """Record whether the `paused` setting holds for a session, as each of its hooks finds it."""
        path = self._session_path(session_id)
        spans = self._read(path)
        was_paused = _lasts(spans)
        if paused and not was_paused:
            # Found mid-session, the pause began at some unknown time since the last capture.
            spans.append([time.time() - _TRANSCRIPT_LAG_S if starting else 0.0, _FOREVER])
        elif was_paused and not paused:
            spans[-1][1] = time.time()
        else:
            return
        self._write(path, spans)

    def note_fork(self, session_id: str) -> None:
        """Keep a paused session's turns out of its fork, which copies them under a new id.

        The host does not name the parent, so this covers the copied turns since any session's first pause.
        Those that were not paused are filed from the parent's own transcript.
        """
        folder = os.path.dirname(self._path)
        names = os.listdir(folder) if os.path.isdir(folder) else []
        paths = [os.path.join(folder, name) for name in names if name.startswith("session-")]
        if starts := [start for path in paths for start, _ in self._read(path)]:
            own = self._session_path(session_id)
            self._write(own, [[min(starts), time.time()], *self._read(own)])

    def covers(self, session_id: str, moment: float, within_s: float = 0) -> bool:
        if session_id not in self._session_spans:
            self._session_spans[session_id] = self._read(self._path) + self._read(
                self._session_path(session_id)
            )
        return any(start - within_s <= moment < end for start, end in self._session_spans[session_id])

    def _session_path(self, session_id: str) -> str:
        return self._home.join("pauses", f"session-{file_name(session_id)}.json")

    @staticmethod
    def _read(path: str) -> list[list[float]]:
        try:
            with open(path, "rb") as file:
                return list(quickjson.loads(file.read()))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except (ValueError, TypeError):
            raise StillroomError(
                f"{path} is damaged; deleting it lets in what was said during its pauses"
            ) from None

    def _write(self, path: str, spans: list[list[float]]) -> None:
        self._home.folder("pauses")
        write_atomically(path, quickjson.dumps(spans), durable=True)


def _lasts(spans: list[list[float]]) -> bool:
    return bool(spans) and spans[-1][1] == _FOREVER
