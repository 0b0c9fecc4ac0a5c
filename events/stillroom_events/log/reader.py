"""Reading, following and pruning the event log."""

import heapq
import json
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from stillroom_events import ids
from stillroom_events.home import Home
from stillroom_events.log import HOOK_NAMES, session_log

Event = dict[str, Any]


class EventReader:
    """Yields each matching event once, however often it is asked."""

    def __init__(self, home: Home, session_id: str | None, hook: str | None, event: str | None) -> None:
        self._home, self.session_id, self._event = home, logged_session(home, session_id), event
        self._hook = _short_hook_name(hook) if hook else None
        self._offsets: dict[Path, int] = {}
        self.matched = 0
        self.skipped_lines = 0

    def pick(self, limit: int, *, newest: bool) -> list[Event]:
        """Return the newest or the oldest unread events, in time order."""
        choose = heapq.nlargest if newest else heapq.nsmallest
        return sorted(choose(limit, self._unread(), key=_time), key=_time)

    def follow(self) -> Iterator[Event]:
        while True:
            yield from sorted(self._unread(), key=_time)
            time.sleep(0.2)

    def _unread(self) -> Iterator[Event]:
        for path in log_files(self._home, self.session_id):
            try:
                yield from self._read(path)
            except FileNotFoundError:
                self._offsets.pop(path, None)

    def _read(self, path: Path) -> Iterator[Event]:
        size, offset = path.stat().st_size, self._offsets.get(path, 0)
        if size == offset:
            return
        with path.open("rb") as file:
            file.seek(offset if offset < size else 0)
            while (line := file.readline()).endswith(b"\n"):
                self._offsets[path] = file.tell()
                event = parse(line)
                if event is None:
                    self.skipped_lines += 1
                elif self._matches(event):
                    self.matched += 1
                    yield event

    def _matches(self, event: Event) -> bool:
        hook = _short_hook_name(str(event.get("hook")))
        return self._hook in (None, hook) and self._event in (None, event.get("event"))


def log_files(home: Home, session_id: str | None = None) -> list[Path]:
    """Return every log, or the one session's, which may not exist yet."""
    return [Path(session_log(home, session_id))] if session_id else sorted(Path(home.events).glob("*.jsonl"))


def logged_session(home: Home, typed: str | None) -> str | None:
    """Return the id of the session that was meant. One that has no log yet can still be followed."""
    if not typed or Path(session_log(home, typed)).exists():
        return typed
    logged = (path.stem for path in log_files(home))
    return ids.meant("session", typed, logged) or ids.bare(typed)


def prune(home: Home, keep_days: float, max_mb: float) -> None:
    """Remove logs that are too old, then the oldest of the rest until they fit."""
    logs = [(path.stat(), path) for path in log_files(home)]
    cutoff, room = time.time() - keep_days * 86400, max_mb * 1e6
    for found, path in sorted(logs, key=lambda log: -log[0].st_mtime):
        room -= found.st_size
        if found.st_mtime < cutoff or room < 0:
            path.unlink(missing_ok=True)


def parse(line: bytes) -> Event | None:
    try:
        event: Event = json.loads(line)
        datetime.fromisoformat(event["ts"])
    except (ValueError, RecursionError, TypeError, KeyError):
        return None
    return event if event.get("v") in (1, 2) and isinstance(event.get("data") or {}, dict) else None


def _time(event: Event) -> str:
    return str(event.get("ts"))


def _short_hook_name(name: str) -> str:
    full = name.lower().replace("memory", "mempalace")
    return next((short for short, known in HOOK_NAMES.items() if known == full), full)
