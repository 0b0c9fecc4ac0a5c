"""Handlers that add to the palace."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, tee
from pathlib import Path
from typing import TYPE_CHECKING

from stillroom_events import jobs
from stillroom_events.operations.filing import MINE, REMEMBER, Mine, Mined, Remember, Remembered
from stillroom_events.project import project_root
from stillroom_events.settings import PER_CALL
from stillroom_palace import notes
from stillroom_palace.ingest import Tally
from stillroom_palace.rehearsal import Rehearsal
from stillroom_workers import discovery, mempalace
from stillroom_workers.actors import MineFile, read_file
from stillroom_workers.handlers.call import Call, handles
from stillroom_workers.imports import Import
from stillroom_workers.survey import Survey

if TYPE_CHECKING:
    from stillroom_workers.worker import Worker

_REPORT_S = 0.1


@handles(REMEMBER)
def remember(call: Call, request: Remember) -> Remembered:
    worker = call.worker
    note = notes.remember(
        worker.palace,
        request.text,
        wing=request.wing,
        room=request.room,
        project=call.project(),
        now=time.time(),
    )
    worker.wake_chores()
    return note


@handles(MINE)
def mine(call: Call, request: Mine) -> Mined:
    running = Import()
    report = _Reporter(call, running)
    survey = Survey(running, call.settings, format=request.format, mode=request.mode, on_step=report)
    roots = [Path(call.cwd, os.path.expanduser(path)).resolve() for path in request.paths]
    found = survey.below(roots)
    if request.discover:
        found = chain(found, discovery.histories(call.worker, survey, project_root(call.cwd)))
    own = {key: value for key, value in call.overrides.items() if key in PER_CALL}
    files: Iterator[MineFile] = (
        MineFile(path=str(path), source=source.name, wing=request.wing, import_id=running.id, settings=own)
        for path, source in found
    )
    files, to_verify = tee(files)
    (_rehearse if request.dry_run else _run)(call.worker, running, files, report)
    summary = running.summary()
    summary.dry_run = request.dry_run
    if request.verify:
        mempalace.verify(call.worker, to_verify, summary, report)
    if not summary.files and not summary.failed_files:
        summary.warnings.append(
            "no history was found in the usual places"
            if request.discover
            else "no file in a known format was found"
        )
    return summary


def _run(worker: "Worker", running: Import, files: Iterable[MineFile], report: Callable[[], None]) -> None:
    worker.imports[running.id] = running
    try:
        for job in files:
            worker.queue.enqueue(jobs.BULK, "mine_file", job.model_dump())
        while not running.wait(_REPORT_S):
            report()
    finally:
        del worker.imports[running.id]


def _rehearse(
    worker: "Worker", running: Import, files: Iterable[MineFile], report: Callable[[], None]
) -> None:
    listed = list(files)
    with closing(Rehearsal(worker.palace, report)) as copy:
        for job in listed:
            for _ in _until_it_fails(read_file(worker, job, copy, running)):
                report()


def _until_it_fails(steps: Iterator[Tally]) -> Iterator[Tally]:
    # The watcher has been told the cause.
    with suppress(Exception):
        yield from steps


class _Reporter:
    """Tells the caller how far the import is, but not more often than anyone could read."""

    def __init__(self, call: Call, running: Import) -> None:
        self._call, self._running, self._reported = call, running, time.monotonic()

    def __call__(self) -> None:
        if time.monotonic() - self._reported >= _REPORT_S:
            done, total = self._running.progress()
            self._call.report({"done": done, "total": total, "unit": "B"})
            self._reported = time.monotonic()
