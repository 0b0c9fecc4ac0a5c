"""Handlers that add to the palace."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import tee

from stillroom_events.operations.filing import MINE, REMEMBER, Mine, Mined, Remember, Remembered
from stillroom_palace.knowledge import notes
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.palace import Palace
from stillroom_palace.store import wings
from stillroom_palace.transfer.ingest import Tally
from stillroom_palace.transfer.joining import twins
from stillroom_palace.transfer.rehearsal import Rehearsal
from stillroom_workers.intake.intake import Intake
from stillroom_workers.intake.mining import Mining, importing, read_file
from stillroom_workers.runtime.chores import Chores
from stillroom_workers.runtime.imports import MineFile
from stillroom_workers.writer import mempalace
from stillroom_workers.writer.handlers.call import Call, handles


@handles(REMEMBER)
def remember(call: Call, request: Remember, chores: Chores) -> Remembered:
    note = notes.remember(
        call.palace,
        request.text,
        wing=everywhere.WING if request.everywhere else request.wing,
        room=request.room,
        project=call.project(),
        now=time.time(),
    )
    chores.wake()
    return note


@handles(MINE)
def mine(call: Call, request: Mine, intake: Intake, chores: Chores) -> Mined:
    mining = Mining(intake, request, call.report)
    files, to_verify = tee(mining.files(call.cwd, call.overrides))
    palace = call.palace
    with palace.database.reading() as db:
        older = {*wings.folders_by_wing(db), *palace.catalog.wing_sizes()}
    if request.dry_run:
        _rehearse(intake, palace, mining, files)
    else:
        mining.run(files)
    summary = mining.summary()
    if summary.stored and not (request.dry_run or request.wing):
        summary.warnings += call.patiently(lambda: twins.join(palace, older))
        chores.wake()
        with palace.database.reading() as db:
            summary.warnings += twins.likely(db)
    if request.verify:
        mempalace.verify(palace, to_verify, summary, mining.report)
    return summary


def _rehearse(intake: Intake, palace: Palace, mining: Mining, files: Iterable[MineFile]) -> None:
    listed = list(files)
    with closing(Rehearsal(palace, mining.report)) as copy:
        for job in listed:
            for _ in _until_it_fails(read_file(intake, job, importing(intake, job, copy), mining.running)):
                mining.report()


def _until_it_fails(steps: Iterator[Tally]) -> Iterator[Tally]:
    # The watcher has been told the cause.
    with suppress(Exception):
        yield from steps
