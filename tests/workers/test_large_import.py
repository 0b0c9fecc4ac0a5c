"""Only a large import starts scouts, and they leave when it is done."""

import pytest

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
