"""Starting, replacing and stopping the worker, on machines that have everything and that do not."""

import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing

from stillroom_events import __version__, deadlines
from stillroom_events.home import Home
from tests.rig import UNHURRIED_CODE, Rig, eventually, freeze, has_ended, stored


def test_a_crowd_of_cold_starts_and_an_upgrade_leave_one_worker_and_stop_leaves_none(rig):
    rig.without_model().unhurried()
    old = rig.running_first("import stillroom_events as s; s.__version__ = '0.0.1'", UNHURRIED_CODE)
    hooks = []
    for number in range(50):
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": f"s{number}", "prompt": "Hello"}
        hooks.append(hook := rig.start("stillroom-hook", "claude-code", env=old))
        # At once, since a hook soon gives up on a silent stdin.
        hook.stdin.write(json.dumps(payload).encode())
        hook.stdin.close()
    for hook in hooks:
        with hook:
            assert (hook.wait(), hook.stderr.read()) == (0, b"")
    before = rig.cli("drain", env=old)
    assert (before["drawers"], before["worker"]["version"]) == (50, "0.0.1")
    assert len(rig.events("--event", "worker_started")) == 1

    after = rig.cli("status")
    assert (after["drawers"], after["worker"]["version"]) == (50, __version__)
    assert rig.cli("status", env=old)["worker"] == after["worker"]
    workers = [process.pid for process in rig.processes() if "stillroom_workers" in process.cmdline()]
    assert workers == [after["worker"]["pid"]]

    assert rig.cli("stop")["pid"] == after["worker"]["pid"]
    eventually(lambda: not rig.processes())
    assert not rig.cli("stop")["stopped"]


def test_without_redis_or_the_model_capture_and_keyword_search_work_and_say_so(rig):
    rig.without_model().unhurried().env["PATH"] = str(rig.root / "no-programs")
    assert rig.hook("SessionStart") == ""
    rig.hook("UserPromptSubmit", prompt="We decided to use PostgreSQL for orders.")
    state = rig.cli("drain")
    assert (state["queue"]["backend"], state["drawers"], state["vectors_pending"]) == ("spool", 1, 1)
    assert "no redis-server" in rig.run("stillroom", "status").stderr.decode()
    found = rig.cli("search", "postgresql")
    assert [hit["matched_via"] for hit in found["results"]] == ["keyword"]
    assert any("model is unavailable" in warning for warning in found["warnings"])
    assert "PostgreSQL" in rig.hook("SessionStart", "s2")


def test_the_real_model_finds_a_paraphrase_without_chroma_and_stop_ends_every_process(rig):
    for note in ("My automobile would not start this morning.", "Invoices are sent on the first Monday."):
        rig.cli("remember", note)
    state = rig.cli("drain")
    assert state["vectors_pending"] == 0 and not any("model" in warning for warning in state["warnings"])
    best = rig.cli("search", "car engine trouble")["results"][0]
    assert (best["text"], best["matched_via"]) == ("My automobile would not start this morning.", "vector")
    assert not any("chroma_process" in " ".join(process.cmdline()) for process in rig.processes())
    rig.stop()
    eventually(lambda: not rig.processes())


def test_a_very_long_home_works_and_its_worker_ends_when_it_is_deleted(tmp_path):
    rig = Rig(tmp_path, tmp_path / ("long" * 50) / ("longer" * 30)).without_model()
    try:
        rig.cli("status")
        rig.hook("UserPromptSubmit", prompt="Far down")
        state = rig.cli("drain")
        assert state["queue"]["backend"] == ("redis" if shutil.which("redis-server") else "spool")
        assert rig.texts("far") == ["Far down"]
        assert os.stat(os.path.dirname(Home(rig.home).socket("worker"))).st_mode & 0o077 == 0
        running = rig.processes()
        # Or it could write a file into a folder that has just been emptied.
        frozen = freeze(state["worker"]["pid"])
        shutil.rmtree(rig.home)
        frozen.resume()
        eventually(lambda: all(map(has_ended, running)))
    finally:
        rig.stop()


def test_the_foreground_worker_prunes_old_events_serves_and_stops_on_ctrl_c(rig):
    stale = rig.home / "events" / "old.jsonl"
    stale.parent.mkdir(parents=True)
    stale.touch()
    os.utime(stale, (0, 0))
    with rig.without_model().start("stillroom", "worker") as worker:
        try:
            assert b"is serving" in worker.stderr.readline()
            rig.hook("UserPromptSubmit", prompt="In the foreground")
            assert rig.cli("drain")["worker"]["pid"] == worker.pid
            eventually(lambda: not stale.exists())
            # A changed setting asks for a restart, which must not outrank the request to stop.
            frozen = freeze(worker.pid)
            rig.configure('queue = "spool"')
            worker.send_signal(signal.SIGINT)
            frozen.resume()
            assert worker.wait(30) == 0
        finally:
            worker.kill()
    assert stored(rig.home) == [("user", "message", "In the foreground")]
    assert rig.processes() == []


def test_a_changed_setting_restarts_the_worker_and_a_bad_one_is_named(rig):
    rig.without_model().unhurried().cli("remember", "Kept across the restart")
    rig.configure('queue = "spool"\ncolour = "red"')
    state = rig.cli("status")
    assert (state["queue"]["backend"], state["drawers"]) == ("spool", 1)
    assert any("colour" in warning for warning in state["warnings"])
    rig.configure('queue = "spool"\nbriefing_tokens = "many"')
    assert "briefing_tokens" in rig.error("status")


def test_a_palace_of_a_newer_format_is_refused_and_left_untouched(rig):
    rig.home.mkdir()
    with closing(sqlite3.connect(rig.home / "palace.sqlite3")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (rig.home / "palace.sqlite3").read_bytes()
    assert "format 99, newer than" in rig.error("status")
    assert rig.hook("SessionStart") == rig.hook("UserPromptSubmit", prompt="Kept for later") == ""
    assert rig.files_holding("Kept for later")
    assert (rig.home / "palace.sqlite3").read_bytes() == before


def test_a_home_that_is_a_file_is_named_in_one_line(rig):
    rig.home.touch()
    for command in ("status", "worker", "pause"):
        assert str(rig.home) in rig.error(command)


def test_a_briefing_arrives_although_the_queue_is_slow_to_start(rig, tmp_path):
    rig.without_model().cli("remember", "Invoices are kept in PostgreSQL.")
    rig.stop()
    # Longer than a hook waits for an answer, and shorter than it waits for a start.
    assert deadlines.ANSWER_S < 1.7 < deadlines.COLD_START_S
    slow = tmp_path / "bin" / "redis-server"
    slow.parent.mkdir()
    slow.write_text("#!/bin/sh\nexec sleep 1.7\n")
    slow.chmod(0o755)
    path = {"PATH": f"{slow.parent}{os.pathsep}{os.environ['PATH']}"}
    # The imports before it may take any time, but the wait for the answer is the real one.
    env = path | rig.running_first(UNHURRIED_CODE, f"deadlines.ANSWER_S = {deadlines.ANSWER_S}")
    assert "PostgreSQL" in rig.hook("SessionStart", source="startup", env=env)
