"""Pruning the marks of old sessions lets nothing in that was kept out."""

import os
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from stillroom_events.home import Home
from stillroom_events.home.pauses import Pauses
from stillroom_events.wire import jobs, spool
from stillroom_hooks.actions.capture import note_excluded
from stillroom_hooks.session import Session
from stillroom_workers.intake import pickup, pruning
from stillroom_workers.intake.intake import Intake
from stillroom_workers.writer.worker import Worker
from tests.rig import Rig

DAY = 86400


def test_only_the_marks_of_sessions_too_old_to_be_picked_up_are_pruned(tmp_path):
    rig, now = Rig(tmp_path), time.time()
    rig.configure('queue = "spool"')
    home, project = Home(rig.home), str(rig.project)
    for session, days in {"old": 100, "resumed": 100, "recent": 50, "unreported": 50}.items():
        began = now - days * DAY
        transcript = rig.transcript(session).user("Hello", at=datetime.fromtimestamp(began, UTC).isoformat())
        os.utime(transcript.path, (began, began))
        if session != "unreported":
            note_excluded(Session(home, "claude-code", session, project), starting=False)
            os.utime(rig.home / "excluded" / session, (began, began))
    note_excluded(Session(home, "claude-code", "resumed", project), starting=False)
    Pauses(home).note_session("paused", paused=True, starting=False)
    os.utime(rig.home / "pauses" / "session-paused.json", (1, 1))
    pickup.watch(home, "claude-code", str(rig.transcript("first").path), project, now - 200 * DAY)

    worker = Worker(home)
    with closing(worker.palace):
        pruning.prune(home, worker.settings.at_start)
        pickup.Pickup(worker.parts[Intake]).scan(quiet_s=0)
    assert sorted(os.listdir(rig.home / "excluded")) == ["recent", "resumed"]
    [job] = spool.waiting(home, jobs.BULK)
    assert "unreported.jsonl" in Path(job).read_text()
    assert Pauses(home).covers("paused", 1)
