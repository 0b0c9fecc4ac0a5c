"""A capture leaves the rest of a long transcript, and what no hook reports, to a bulk job."""

import json
import time
from contextlib import closing
from pathlib import Path

from stillroom_events.home import Home
from stillroom_events.wire import jobs, spool
from stillroom_palace.transfer import ingest
from stillroom_workers.intake import capturing, pickup
from stillroom_workers.intake.intake import Intake
from stillroom_workers.writer.worker import Worker
from tests.rig import stored


def test_the_sessions_own_exclusions_hold_for_the_rest(rig, monkeypatch):
    monkeypatch.setattr(ingest, "_SLICE_S", -1)
    monkeypatch.setattr(capturing, "_LIVE_READ_S", -1)
    rig.configure('queue = "spool"')
    transcript = rig.transcript().user("Compare the two price lists.")
    transcript.tool("Bash", {"command": f"cat {rig.root}/acme/prices.txt"}, "Acme pays 40 a crate.")
    transcript.assistant("Ours are lower.")
    job = capturing.Capture(
        host="claude-code",
        session_id="s1",
        project=str(rig.project),
        at=time.time(),
        transcripts=(str(transcript.path),),
        exclude=(f"{rig.root}/acme",),
    )

    worker = Worker(Home(rig.home))
    with closing(worker.palace):
        actors = worker._actors()
        actors["capture"](job.model_dump())
        [rest] = spool.waiting(worker.home, jobs.BULK)
        actors["mine_file"](*json.loads(Path(rest).read_bytes())["args"])
    assert [text for _, _, text in stored(rig.home)] == ["Compare the two price lists.", "Ours are lower."]


def test_they_hold_for_what_is_picked_up_too(rig):
    rig.configure('queue = "spool"')
    transcript = rig.transcript().user("Compare the two price lists.")
    transcript.tool("Bash", {"command": f"cat {rig.root}/acme/prices.txt"}, "Acme pays 40 a crate.")
    worker = Worker(Home(rig.home))
    for exclude in ((), (f"{rig.root}/acme",), ()):
        pickup.watch(worker.home, "claude-code", str(transcript.path), str(rig.project), time.time(), exclude)
    with closing(worker.palace):
        pickup.Pickup(worker.parts[Intake]).scan(quiet_s=0)
        [job] = spool.waiting(worker.home, jobs.BULK)
        worker._actors()["mine_file"](*json.loads(Path(job).read_bytes())["args"])
    assert [text for _, _, text in stored(rig.home)] == ["Compare the two price lists."]
