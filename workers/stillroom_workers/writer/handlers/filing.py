"""Handlers that add to the palace."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import tee
from typing import TYPE_CHECKING

from stillroom_events.operations.filing import MINE, REMEMBER, Mine, Mined, Remember, Remembered
from stillroom_palace.knowledge import notes
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.store import wings
from stillroom_palace.transfer.ingest import Tally
from stillroom_palace.transfer.joining import twins
from stillroom_palace.transfer.rehearsal import Rehearsal
from stillroom_workers.intake.mining import Mining, read_file
from stillroom_workers.runtime.imports import MineFile
from stillroom_workers.writer import mempalace
from stillroom_workers.writer.actors import importing
from stillroom_workers.writer.handlers.call import Call, handles

if TYPE_CHECKING:
    from stillroom_workers.writer.worker import Worker


@handles(REMEMBER)
def remember(call: Call, request: Remember) -> Remembered:
    worker = call.worker
    note = notes.remember(
        worker.palace,
        request.text,
        wing=everywhere.WING if request.everywhere else request.wing,
        room=request.room,
        project=call.project(),
        now=time.time(),
    )
    worker.wake_chores()
    return note


@handles(MINE)
def mine(call: Call, request: Mine) -> Mined:
    mining = Mining(call.worker, request, call.report)
    files, to_verify = tee(mining.files(call.cwd, call.overrides))
    palace = call.worker.palace
    with palace.database.reading() as db:
        older = {*wings.folders_by_wing(db), *palace.catalog.wing_sizes()}
    if request.dry_run:
        _rehearse(call.worker, mining, files)
    else:
        mining.run(files)
    summary = mining.summary()
    if summary.stored and not (request.dry_run or request.wing):
        summary.warnings += call.patiently(lambda: twins.join(palace, older))
        call.worker.wake_chores()
        with palace.database.reading() as db:
            summary.warnings += twins.likely(db)
    if request.verify:
        mempalace.verify(call.worker, to_verify, summary, mining.report)
    return summary


def _rehearse(worker: "Worker", mining: Mining, files: Iterable[MineFile]) -> None:
    listed = list(files)
    with closing(Rehearsal(worker.palace, mining.report)) as copy:
        for job in listed:
            for _ in _until_it_fails(read_file(worker, job, importing(worker, job, copy), mining.running)):
                mining.report()


def _until_it_fails(steps: Iterator[Tally]) -> Iterator[Tally]:
    # The watcher has been told the cause.
    with suppress(Exception):
        yield from steps
