"""Following a `mine` while its files go through the queue."""

import os
import threading
from collections import Counter
from typing import Any

from pydantic import BaseModel

from stillroom_events.operations.filing import FailedFile, History, Mined
from stillroom_events.wire import jobs
from stillroom_palace.model.entries import well_formed
from stillroom_palace.transfer.ingest import Tally
from stillroom_workers.queueing.job_queue import JobQueue

ALREADY_READ = "already_read"


class MineFile(BaseModel):
    path: str
    source: str
    wing: str | None = None
    project: str | None = None
    import_id: str | None = None
    # The caller's own settings, where they differ from the file's.
    settings: dict[str, Any] = {}
    # Further transcripts of the same source. A job for each would cost more than reading a short one.
    others: list[str] = []

    def enqueue(self, queue: JobQueue) -> None:
        queue.enqueue(jobs.BULK, "mine_file", self.model_dump())


class Import:
    """The running totals. They live in memory only: without them the jobs still do their work."""

    def __init__(self) -> None:
        self.id = os.urandom(8).hex()
        self.skipped_files: Counter[str] = Counter()
        self.warnings: list[str] = []
        self._found: list[History] = []
        self._tally = Tally()
        self._files: Counter[str] = Counter()
        self._failed: list[FailedFile] = []
        self._sizes: dict[str, int] = {}
        self._unfinished: dict[str, int] = {}
        self._changed = threading.Condition()

    def expect(self, path: str, size: int, files: int = 1) -> None:
        with self._changed:
            self._files[path] += files
            self._sizes[path] = self._unfinished[path] = size

    @property
    def paths(self) -> set[str]:
        with self._changed:
            return set(map(well_formed, self._sizes))

    def note_place(self, source: str, folder: str, paths: list[str]) -> None:
        size = sum(self._sizes[path] for path in paths)
        if files := sum(self._files[path] for path in paths):
            self._found.append(History(format=source, folder=well_formed(folder), files=files, bytes=size))

    def advance(self, path: str, tally: Tally, offset: int) -> None:
        with self._changed:
            if path in self._unfinished:
                self._tally.add(tally)
                # A second job may go on with a file, and find read what this import has counted.
                if self._unfinished[path] < self._sizes[path]:
                    self._tally.skipped -= Counter({ALREADY_READ: tally.skipped[ALREADY_READ]})
                self._unfinished[path] = max(self._sizes[path] - offset, 0)

    def finish(self, path: str) -> None:
        with self._changed:
            self._unfinished.pop(path, None)
            self._changed.notify_all()

    def fail(self, path: str, reason: str) -> None:
        with self._changed:
            if all(failed.path != well_formed(path) for failed in self._failed):
                self._failed.append(FailedFile(path=well_formed(path), reason=reason))
        self.finish(path)

    def resume(self, stored: int, drawers: int) -> None:
        """Count as stored what this import found already read, because one that was cut off had stored it."""
        with self._changed:
            if stored := min(stored, self._tally.skipped[ALREADY_READ]):
                self._tally.skipped -= Counter({ALREADY_READ: stored})
                self._tally.add(Tally(stored=stored, drawers=drawers))
                self.warnings.append(
                    f"an import was cut off, and the counts include the {stored:,} that it stored"
                )

    def wait(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._unfinished, seconds)

    def progress(self) -> tuple[int, int]:
        with self._changed:
            total = sum(self._sizes.values())
            return total - sum(self._unfinished.values()), total

    def summary(self) -> Mined:
        return Mined(
            files=self._files.total(),
            records=self._tally.records,
            stored=self._tally.stored,
            pending=self._tally.pending,
            skipped=dict(self._tally.skipped.most_common()),
            drawers_added=self._tally.drawers,
            skipped_files=dict(self.skipped_files),
            failed_files=self._failed,
            found=self._found,
            warnings=self.warnings,
        )
