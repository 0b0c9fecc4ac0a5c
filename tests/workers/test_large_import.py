"""Only a large import starts scouts, which leave when it is done, and holds up curation."""

from contextlib import closing

import pytest

from stillroom_events.home import Home
from stillroom_palace.knowledge.curation import statements
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record
from stillroom_workers.runtime.imports import Import
from stillroom_workers.writer import deriving
from stillroom_workers.writer.worker import Worker
from tests.rig import eventually, stored

_FROM_3_KB_ON_ANY_MACHINE = """
from stillroom_palace import scouts
from stillroom_workers.intake import mining
mining._WORTH_SCOUTS, scouts.worth_having = 3000, lambda: 3
start = scouts.Scout.__init__
scouts.Scout.__init__ = lambda self: (start(self), print(self._process.pid, file=open("scouts", "a")))[0]
"""


@pytest.mark.parametrize(("prompts", "started"), [(1, 0), (30, 2)])
def test_scouts_come_and_go(rig, prompts, started):
    rig.without_model().in_the_worker(_FROM_3_KB_ON_ANY_MACHINE)
    for session in ("kiln", "glaze"):
        transcript = rig.transcript(session)
        for n in range(prompts):
            transcript.user(f"Check {session} {n}.")
    assert rig.cli("mine", rig.root / "transcripts")["stored"] == 2 * prompts
    noted = rig.home / "scouts"
    pids = set(map(int, noted.read_text().split())) if noted.exists() else set()
    assert len(pids) == started
    assert len(stored(rig.home)) == 2 * prompts
    eventually(lambda: pids.isdisjoint(process.pid for process in rig.processes()))


def test_curation_pauses_for_a_flood_but_not_for_an_import_that_has_stalled(rig):
    rig.configure('queue = "spool"')
    worker = Worker(Home(rig.home))
    worker._intake.imports["stalled"] = Import()

    def read_after_a_step():
        assert worker._deriving._curate()
        with worker.database.reading() as db:
            return statements.READ.position(db)

    with closing(worker.palace):
        Ingest(worker.palace, wing="studio").records(
            Record(Origin(n, str(n), "kiln"), [Content("user", Kind.MESSAGE, f"Check shelf {n}.")])
            for n in range(deriving._FLOOD + 1)
        )
        assert read_after_a_step() == 0
        assert read_after_a_step() > 0
