"""A `mine`: finding the files, queueing jobs for them, and reading them."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_events.home.config import as_list
from stillroom_events.home.project import project_root
from stillroom_events.operations.filing import Mine, Mined
from stillroom_events.settings import PER_CALL
from stillroom_palace.scouts import Scouts
from stillroom_palace.store import unreported, wings
from stillroom_palace.store.filing import DUPLICATE
from stillroom_palace.transfer.agents.watched import WatchedSource
from stillroom_palace.transfer.ingest import Batch, Ingest, Store, Tally
from stillroom_palace.transfer.reading.base import Source
from stillroom_palace.transfer.sources import SOURCES, available
from stillroom_workers.events import describe
from stillroom_workers.intake import discovery
from stillroom_workers.intake.intake import Intake
from stillroom_workers.intake.survey import Survey
from stillroom_workers.runtime.imports import ALREADY_READ, Import, MineFile
from stillroom_workers.runtime.server import Report

_REPORT_S, _NAMED = 0.1, 5
# Scouts start each job with no lead.
_FILES_IN_A_JOB = 500
# In bytes. Less is filed by the time that scouts have started.
_WORTH_SCOUTS = 5_000_000


class Mining:
    """One caller's `mine`."""

    def __init__(self, intake: Intake, request: Mine, report: Report) -> None:
        self._intake, self._request, self._report = intake, request, report
        self._reported = time.monotonic()
        self.running = Import()

    def files(self, cwd: str, overrides: Mapping[str, Any]) -> Iterator[MineFile]:
        request, settings = self._request, self._intake.settings.current().overridden(overrides)
        survey = Survey(self.running, settings, format=request.format, mode=request.mode, on_step=self.report)
        found = survey.below([Path(cwd, os.path.expanduser(path)).resolve() for path in request.paths])
        if request.discover:
            found = chain(found, discovery.histories(self._intake.database, survey, project_root(cwd)))
        own = {key: value for key, value in overrides.items() if key in PER_CALL}
        return (
            MineFile(
                path=str(path), source=source.name, wing=request.wing, import_id=self.running.id, settings=own
            )
            for path, source in found
        )

    def run(self, files: Iterable[MineFile]) -> None:
        self._intake.imports[self.running.id] = self.running
        try:
            for job in _grouped(files):
                job.enqueue(self._intake.queue)
            while not self.running.wait(_REPORT_S):
                self.report()
            self._count_what_was_cut_off()
        finally:
            del self._intake.imports[self.running.id]

    def _count_what_was_cut_off(self) -> None:
        # A full disk must not hide the report, which says so.
        with suppress(sqlite3.OperationalError), self._intake.database.writing() as db:
            earlier = unreported.take(db, self.running.id, self.running.paths, set(self._intake.imports))
            self.running.resume(*earlier)

    def report(self) -> None:
        """Tell the caller how far the import is, but not more often than anyone could read."""
        if time.monotonic() - self._reported >= _REPORT_S:
            done, total = self.running.progress()
            self._report({"done": done, "total": total, "unit": "B"})
            self._reported = time.monotonic()

    def summary(self) -> Mined:
        summary = self.running.summary()
        summary.dry_run = self._request.dry_run
        if not summary.files and not summary.failed_files:
            summary.warnings.append(
                "no history was found in the usual places"
                if self._request.discover
                else "no file in a known format was found"
            )
        if self._request.wing and summary.skipped:
            with self._intake.database.reading() as db:
                summary.warnings += left_in_other_wings(db, self._request.wing, self.running.paths, summary)
        return summary


def _grouped(files: Iterable[MineFile]) -> Iterator[MineFile]:
    for source, jobs in groupby(files, lambda job: job.source):
        most = _FILES_IN_A_JOB if isinstance(SOURCES.get(source), WatchedSource) else 1
        while group := list(islice(jobs, most)):
            yield group[0].model_copy(update={"others": [job.path for job in group[1:]]})


def left_in_other_wings(db: sqlite3.Connection, wing: str, paths: Set[str], summary: Mined) -> Iterator[str]:
    """Warn that `--wing` has not moved what these files and folders gave at an earlier mine."""
    held = {
        holder
        for file, holder in wings.by_source_file(db)
        if file in paths or not paths.isdisjoint(map(str, Path(file).parents))
    }
    if others := sorted(held - {wing}):
        more = f" and {len(others) - _NAMED:,} more" if others[_NAMED:] else ""
        place = f"the wing{'s' if others[1:] else ''} {', '.join(map(repr, others[:_NAMED]))}{more}"
    elif not (held or summary.stored) and summary.skipped.keys() & {ALREADY_READ, DUPLICATE}:
        # Entries of an export or a copy name another file as their source.
        place = "the wing where it was first stored"
    else:
        return
    yield (
        f"what was read earlier stays in {place}: `--wing` applies only to new text."
        " Do not `forget` it in order to import it again, as what is forgotten stays out"
    )


def importing(intake: Intake, job: MineFile, store: Store) -> Ingest:
    screen = intake.screen(as_list(job.settings.get("exclude", [])))
    watcher = intake.imports.get(job.import_id or "")
    is_large = watcher and watcher.progress()[1] >= _WORTH_SCOUTS
    return Ingest(
        store,
        intake.refusal(),
        job.wing,
        job.project,
        cut_short=intake.foreground.busy,
        screen=screen,
        import_id=job.import_id,
        scouts=intake.scouts if is_large and isinstance(SOURCES.get(job.source), WatchedSource) else Scouts(),
    )


def read_queued(intake: Intake, job: MineFile, ingest: Ingest) -> int:
    """Do a `mine_file` job, and return how many drawers it added if it came to its end."""
    watcher, total = intake.imports.get(job.import_id or ""), Tally()
    if job.others:
        _read_group(intake, job, ingest, watcher)
        return 0
    try:
        for tally in read_file(intake, job, ingest, watcher):
            total.add(tally)
            if tally.stored:
                intake.queue.note_progress()
    except StillroomError as error:
        # The reader has named the cause, and another try would meet it again.
        if not watcher:
            intake.events.problem("mine_failed", path=job.path, reason=str(error))
        return 0
    _announce(intake, job.path, total)
    return total.drawers


def _read_group(intake: Intake, job: MineFile, ingest: Ingest, watcher: Import | None) -> None:
    """After a fault, or a crash that took the watcher, each file that is left gets a job, and so fails alone."""
    left = {Path(path): Tally() for path in (job.path, *job.others)}
    if watcher:
        try:
            source = _source_of(intake, job)
            growing = [path for path in left if source.stamp(path) is None]
            for committed in ingest.growing_files(growing, source):
                for path, batch in committed.items():
                    _note(str(path), batch, watcher, is_first=not left[path].records)
                    left[path].add(batch.tally)
                    if not batch.more:
                        _announce(intake, str(path), left.pop(path))
                        watcher.finish(str(path))
                # A pause may have begun since.
                ingest.refusal = intake.refusal()
                intake.foreground.give_way()
        except Exception as error:  # noqa: BLE001 - the job boundary, for the files that get jobs below
            intake.events.problem("job_failed", actor="mine_file", reason=describe(error))
    try:
        for path in left:
            job.model_copy(update={"path": str(path), "others": []}).enqueue(intake.queue)
    except OSError as error:
        if watcher:
            for path in left:
                watcher.fail(str(path), describe(error))
        raise


def _announce(intake: Intake, path: str, total: Tally) -> None:
    if total.records > total.pending + total.skipped[ALREADY_READ]:
        intake.events.emit("tool", "file_mined", None, path=path, stored=total.stored, skipped=total.skipped)


def _source_of(intake: Intake, job: MineFile) -> Source:
    sources, _ = available(intake.settings.latest_valid().overridden(job.settings))
    if job.source not in sources:
        raise StillroomError(f"the source {job.source} is no longer installed")
    return sources[job.source]


def _note(path: str, batch: Batch, watcher: Import | None, *, is_first: bool) -> None:
    if is_first and batch.records_before:
        batch.tally.skipped[ALREADY_READ] += batch.records_before
    if watcher:
        watcher.advance(path, batch.tally, batch.offset)


def read_file(intake: Intake, job: MineFile, ingest: Ingest, watcher: Import | None) -> Iterator[Tally]:
    """File one path, a transaction at a time, and keep its watcher informed."""
    try:
        for number, batch in enumerate(ingest.file(Path(job.path), _source_of(intake, job))):
            _note(job.path, batch, watcher, is_first=number == 0)
            yield batch.tally
            intake.foreground.give_way()
    except Exception as error:
        if watcher:
            watcher.fail(job.path, describe(error))
        raise
    if watcher:
        watcher.finish(job.path)
