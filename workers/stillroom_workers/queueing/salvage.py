"""Getting the jobs out of an append-only file that Redis refuses to load.

Redis's own repair cuts the file at the damage, and every later job with it. A job is one line of JSON in
that file, so all but the damaged ones can be read without following the commands around them.
"""

import json
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from stillroom_events.home import Home
from stillroom_events.wire import jobs, spool

_JOB_START = b'{"queue_name"'


def move_to_spool(home: Home) -> int:
    """Spool the unfinished jobs, then empty Redis's folder. Return how many there were."""
    folder = Path(home.folder("redis"))
    unfinished: dict[bytes, tuple[str, bytes]] = {}
    lines = _lines(folder)
    for line in lines:
        if line.lower() == b"hdel":
            # Its key and its field follow, each after a line with its length.
            for word in islice(lines, 4):
                unfinished.pop(word, None)
        elif (start := line.find(_JOB_START)) >= 0:
            try:
                job = json.loads(line[start:])
                queue = job["queue_name"] if job["queue_name"] in jobs.QUEUES else jobs.BULK
                unfinished[job["options"]["redis_message_id"].encode()] = queue, line[start:]
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                continue  # The damage itself. What the job reported is still in its transcript.
    for queue, message in unfinished.values():
        spool.put(home, queue, message)
    shutil.rmtree(folder)
    return len(unfinished)


def _lines(folder: Path) -> Iterator[bytes]:
    # The base of a rewritten file comes before its increments.
    for path in sorted(folder.rglob("*.aof"), key=lambda path: (".incr." in path.name, path.name)):
        with path.open("rb") as file:
            yield from (line.rstrip(b"\r\n") for line in file)
