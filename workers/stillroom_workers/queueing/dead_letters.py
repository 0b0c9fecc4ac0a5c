"""Jobs that failed for good. They are files, so they outlive Redis and never expire."""

import json
import threading
from contextlib import suppress
from pathlib import Path

from stillroom_events import ids
from stillroom_events.errors import NotFound
from stillroom_events.home import Home, file_name, write_atomically
from stillroom_events.operations.running import DeadJob
from stillroom_events.wire import jobs, spool
from stillroom_palace.model.entries import digest
from stillroom_palace.store.drawers import iso
from stillroom_workers.events import EventLog


class DeadLetters:
    def __init__(self, home: Home, events: EventLog) -> None:
        self._home, self._events = home, events
        self._folder = Path(home.folder("spool", "dead"))
        # A job that fails again at once gets its old name, and `retry` must not delete that new letter.
        self._turn = threading.Lock()

    def bury(self, queue: str, actor: str, message: bytes, error: str) -> None:
        job_id = digest(message)[:6].hex()
        letter = {"queue": queue, "actor": actor, "error": error, "message": message.decode(errors="replace")}
        with self._turn:
            write_atomically(str(self._path(job_id)), json.dumps(letter).encode(), durable=True)
        self._events.problem("job_dead", job_id=job_id, actor=actor, reason=error)

    def __len__(self) -> int:
        return sum(1 for _ in self._folder.glob("*.json"))

    def listing(self) -> list[DeadJob]:
        found = []
        for path in self._folder.glob("*.json"):
            with suppress(FileNotFoundError):  # It has just been retried or erased.
                found.append(
                    DeadJob(job_id=path.stem, failed_at=iso(path.stat().st_mtime), **self._read(path))
                )
        return sorted(found, key=lambda job: job.failed_at)

    def retry(self, job_ids: list[str]) -> int:
        every = list(self._folder.glob("*.json"))
        whole = (ids.meant("job", typed, (path.stem for path in every)) or typed for typed in job_ids)
        paths = [self._path(job_id) for job_id in dict.fromkeys(whole)] or every
        if missing := [path.stem for path in paths if not path.exists()]:
            raise NotFound(f"there is no failed job {missing[0]!r}")
        for path in paths:
            with self._turn:
                if path.exists():
                    letter = self._read(path)
                    spool.put(self._home, letter.get("queue", jobs.BULK), letter["message"].encode())
                    path.unlink(missing_ok=True)
        return len(paths)

    def _path(self, job_id: str) -> Path:
        return self._folder / f"{file_name(job_id)}.json"

    @staticmethod
    def _read(path: Path) -> dict[str, str]:
        return dict(json.loads(path.read_bytes()))
