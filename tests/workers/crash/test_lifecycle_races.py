"""Narrow moments in a worker's life, each held open for the test."""

import fcntl
import os
import shutil
from types import SimpleNamespace

from stillroom_events.home import Home, locks
from stillroom_events.home.locks import ProcessLock
from stillroom_events.settings import Settings
from stillroom_events.wire import jobs
from stillroom_workers.events import EventLog
from stillroom_workers.queueing.job_queue import JobQueue
from stillroom_workers.runtime.live_settings import LiveSettings
from tests.programs import require
from tests.rig import NEVER_REPLACED, eventually, freeze, has_ended, stored


def test_a_look_at_a_lock_does_not_pass_for_a_holder(tmp_path, monkeypatch):
    lock = ProcessLock(Home(tmp_path), "index")
    with open(lock.path, "wb") as look:
        fcntl.flock(look, fcntl.LOCK_SH)
        monkeypatch.setattr(locks, "time", SimpleNamespace(sleep=lambda seconds: look.close()))
        held = lock.acquire()
    assert held is not None and lock.acquire() is None
    os.close(held)


def test_a_worker_that_restarts_for_a_setting_keeps_its_place_meanwhile(rig):
    gate, waiting = rig.root / "gate", rig.root / "waiting"
    rig.without_model().in_the_worker(
        f"""
import os, time
while os.path.exists({str(gate)!r}):
    open({str(waiting)!r}, "w").close()
    time.sleep(0.01)
"""
    )
    with rig.start("stillroom", "worker") as worker:
        try:
            assert b"is serving" in worker.stderr.readline()
            gate.touch()
            rig.configure('queue = "spool"')
            eventually(waiting.exists)
            # Or a hook would start another, and `stop` would find none.
            assert ProcessLock(Home(rig.home), "worker").holder()
            gate.unlink()
            state = rig.cli("drain")
            assert (state["worker"]["pid"], state["queue"]["backend"]) == (worker.pid, "spool")
            worker.terminate()
            assert worker.wait(60) == 0
        finally:
            worker.kill()


def test_a_restart_that_has_begun_is_finished_although_the_setting_is_back(rig):
    rig.configure('queue = "spool"')
    settings = LiveSettings(Home(rig.home))
    # As an editor saves.
    for text in ("", 'queue = "spool"'):
        rig.configure(text)
        assert settings.need_restart()


def test_the_worker_of_a_deleted_home_ends_although_a_new_home_is_already_served(rig):
    old = freeze(rig.without_model().cli("status")["worker"]["pid"])
    try:
        shutil.rmtree(rig.home)
        new = rig.cli("status")["worker"]
        its_redis = ProcessLock(Home(rig.home), "redis").holder()
        old.resume()
        eventually(lambda: has_ended(old))
    finally:
        if not has_ended(old):
            old.kill()
    assert ProcessLock(Home(rig.home), "redis").holder() == its_redis
    rig.hook("Stop", last_assistant_message="In the new palace")
    assert rig.cli("drain")["worker"] == new
    assert stored(rig.home) == [("assistant", "message", "In the new palace")]


def test_a_worker_that_is_no_longer_in_charge_leaves_jobs_to_the_next(rig):
    home, asked, ran = Home(rig.home), [], []
    settings = Settings(queue="spool")
    queue = JobQueue(home, settings, EventLog(home, lambda: settings), "palace")
    jobs.enqueue(home, None, jobs.LIVE, "capture", {"n": 1})
    queue.start({"capture": lambda job: ran.append(len(asked))}, lambda: asked.append(1) or len(asked) > 1)
    eventually(lambda: not queue.state().pending)
    assert ran == [2]


def test_damage_that_redis_meets_only_after_long_loading_is_repaired_too(rig):
    require("redis-server")
    rig.without_model().unhurried().cli("status")
    rig.hook("Stop", last_assistant_message="It fills the file")
    rig.stop()
    path = max((rig.home / "redis").rglob("*.aof"), key=lambda path: path.stat().st_size)
    path.write_bytes(b"*9\r\n\xff\xff" + path.read_bytes()[6:])
    rig.in_the_worker("from stillroom_workers.queueing import job_queue; job_queue._REDIS_START_S = 0")
    eventually(lambda: rig.cli("drain")["queue"]["backend"] == "redis", 30)
    assert rig.events("--event", "redis_repaired") and len(stored(rig.home)) == 1


def test_what_was_picked_up_since_a_backup_is_picked_up_again_once_that_is_restored(rig):
    transcript = rig.without_model().transcript().user("Reported")
    rig.hook("Stop", transcript_path=transcript.path)
    rig.cli("drain")
    rig.cli("backup", rig.root / "backup.zip")
    rig.stop()
    transcript.user("Picked up")
    assert rig.cli("drain")["drawers"] == 2
    rig.cli("restore", rig.root / "backup.zip", "--yes")
    assert rig.cli("drain")["drawers"] == 2


def test_status_waits_for_a_worker_that_is_silent_while_it_starts(rig):
    # Loading a native library from a cold disk keeps the GIL, and so stops the pulse.
    rig.without_model().in_the_worker(
        f"""
{NEVER_REPLACED}
import ctypes
from stillroom_events.home import pulse
from stillroom_workers.runtime import libraries
configure = libraries.configure
libraries.configure = lambda: (ctypes.PyDLL(None).sleep(int(pulse.STALLED_S) + 2), configure())
"""
    )
    assert "stalled:" not in str(rig.cli("status")["warnings"])


def test_a_session_that_was_still_open_at_uninstall_resumes_no_picking_up(rig):
    rig.without_model().env["HOME"] = str(rig.root)
    # The hook finds a worker being started, and so starts none.
    starting = ProcessLock(Home(rig.home), "start").acquire()
    rig.hook("Stop", transcript_path=rig.transcript().user("Reported").path)
    os.close(starting)
    rig.cli("uninstall", "claude-code")
    rig.hook("SessionEnd", transcript_path=rig.transcript().path)
    rig.cli("drain")
    rig.stop()
    rig.transcript("later").user("Said after uninstalling")
    assert rig.cli("drain")["drawers"] == 1
    # As after installing again.
    rig.hook("Stop", "new", transcript_path=rig.transcript("new").user("Installed").path)
    rig.cli("drain")
    rig.stop()
    rig.transcript("latest").user("Picked up")
    rig.cli("drain")
    assert [text for _, _, text in stored(rig.home)] == ["Reported", "Installed", "Picked up"]
