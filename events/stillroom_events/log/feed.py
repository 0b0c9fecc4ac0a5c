"""The latest events. Logs are read from their ends, so the cost follows what is shown and not what is kept."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from stillroom_events.home import Home
from stillroom_events.log.reader import Event, log_files, logged_session, parse
from stillroom_events.operations.browsing import Feed, FeedPage

_BLOCK_BYTES = 32_768
# Writers stamp an event before they append it, so a log is only nearly in time order.
_DISORDER_S = 1.0


def latest(home: Home, request: Feed) -> FeedPage:
    floor = request.since.timestamp() if request.since else -math.inf
    ceiling = request.before.timestamp() if request.before else math.inf
    # What a wanted line must hold, which spares parsing the others.
    mark = re.compile("|".join(map(re.escape, request.event or ["false" if request.failed else ""])).encode())
    kept: list[Event] = []
    for changed_at, path in _logs(home, logged_session(home, request.session)):
        if changed_at < floor - _DISORDER_S:
            break
        for lines in _blocks_from_the_end(path):
            oldest = next(map(_time, filter(None, map(parse, lines))), None)
            if oldest is None or oldest > ceiling + _DISORDER_S:
                continue
            events = filter(None, map(parse, filter(mark.search, lines)))
            kept += [e for e in events if floor <= _time(e) < ceiling and _is_wanted(e, request)]
            if len(kept) > request.limit:
                kept = sorted(kept, key=_time, reverse=True)[: request.limit + 1]
                floor = _time(kept[-1])
            if oldest < floor - _DISORDER_S:
                break
    kept.sort(key=_time, reverse=True)
    return FeedPage(events=kept[: request.limit], more=len(kept) > request.limit)


def _is_wanted(event: Event, request: Feed) -> bool:
    return (not request.event or event.get("event") in request.event) and not (
        request.failed and event.get("ok")
    )


def _time(event: Event) -> float:
    return datetime.fromisoformat(event["ts"]).timestamp()


def _logs(home: Home, session_id: str | None) -> list[tuple[float, Path]]:
    """Return the logs with the time of their last change, the latest first."""
    found = []
    for path in log_files(home, session_id):
        with suppress(FileNotFoundError):
            found.append((path.stat().st_mtime, path))
    return sorted(found, reverse=True)


def _blocks_from_the_end(path: Path) -> Iterator[list[bytes]]:
    with suppress(FileNotFoundError), path.open("rb") as file:
        position, rest_of_line = file.seek(0, os.SEEK_END), b""
        while position:
            size = min(position, _BLOCK_BYTES)
            position = file.seek(position - size)
            lines = (file.read(size) + rest_of_line).split(b"\n")
            rest_of_line = lines.pop(0) if position else b""
            yield lines
