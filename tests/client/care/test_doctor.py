"""The doctor, on healthy and on broken homes."""

import json
import os
import signal
import sqlite3
from contextlib import closing

import pytest

from stillroom.hosts import claude_code
from stillroom.local import machine
from stillroom.local.care import home_checks, hook_checks
from stillroom_events.home import Home, probes
from stillroom_events.operations.setup import Install
from stillroom_events.wire import jobs, spool
from stillroom_hooks import flow
from tests.rig import Rig, eventually


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("patient"))
    rig.env["HOME"] = str(rig.root)
    for text in ("The kiln is fired on Tuesdays.", "Glaze orders go to the north depot."):
        rig.cli("remember", text)
    rig.cli("drain")
    yield rig
    rig.stop()


def doctor(rig, *flags):
    done = rig.run("stillroom", "doctor", "--json", *flags)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    return {check["name"]: check for check in report["checks"]}


def failed(checks):
    return {name for name, check in checks.items() if not check["ok"] and check["remedy"]}


def dump(rig):
    with closing(sqlite3.connect(rig.home / "palace.sqlite3")) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: db.execute(f"SELECT * FROM {name}").fetchall() for name in tables if name != "keywords"}


def files(rig):
    """Without those that last an instant: the worker saves its figures every minute."""
    return {path for path in rig.contents() if "attempts" not in path.parts and path.suffix != ".draft"}


def test_a_healthy_home_passes_and_the_round_trip_leaves_nothing(patient):
    before = dump(patient), files(patient), patient.events(), patient.cli("status")["wings"]
    checks = doctor(patient)
    assert all(check["ok"] and not check["fixed"] for check in checks.values()), checks
    assert "found" in checks["round_trip"]["detail"]
    assert "install claude-code" in checks["hooks"]["remedy"]
    assert (dump(patient), files(patient), patient.events(), patient.cli("status")["wings"]) == before


def test_damaged_indexes_and_a_dead_letter_are_reported_and_mended(patient):
    with closing(sqlite3.connect(patient.home / "palace.sqlite3", isolation_level=None)) as db:
        db.execute("INSERT INTO keywords (keywords) VALUES ('delete-all')")
        db.execute("DELETE FROM vectors WHERE id = 1")
    job = {"host": "claude-code", "session_id": "s", "project": str(patient.project), "at": 1.7e9}
    job["happenings"] = [{"type": "message", "text": "The slip bucket is behind the wheel."}]
    elsewhere = Home(patient.root / "elsewhere")
    jobs.enqueue(elsewhere, None, jobs.LIVE, "capture", job)
    with open(spool.waiting(elsewhere, jobs.LIVE)[0]) as message:
        letter = {"queue": jobs.LIVE, "actor": "capture", "error": "it failed", "message": message.read()}
    (patient.home / "spool" / "dead" / "a1.json").write_text(json.dumps(letter))
    broken = {"keyword_index", "vector_index", "dead_letters"}

    done = patient.run("stillroom", "doctor")
    assert done.returncode == 1 and done.stdout.count(b"FAIL") == 3 and b"stillroom rebuild" in done.stdout
    checks = doctor(patient, "--fix")
    assert {name for name, check in checks.items() if check["fixed"]} == broken and not failed(checks)
    assert "kiln" in patient.texts("kiln")[0] and "slip bucket" in patient.texts("slip bucket")[0]


def test_a_frozen_worker_is_replaced(patient):
    pid = patient.cli("status")["worker"]["pid"]
    os.kill(pid, signal.SIGSTOP)
    assert not failed(doctor(patient, "--fix"))
    assert patient.cli("status")["worker"]["pid"] != pid


def test_a_worker_that_cannot_start_still_gets_a_diagnosis_and_nothing_is_touched(rig):
    rig.env["HOME"] = str(rig.root)
    rig.configure('queue = "carrier pigeon"')
    (rig.home / "palace.sqlite3").write_bytes(b"not a database, " * 500)
    checks = doctor(rig, "--fix")
    assert failed(checks) == {"settings", "worker", "store"}
    assert "`queue`" in checks["settings"]["detail"] and "restore" in checks["store"]["remedy"]
    assert not checks["round_trip"]["ok"] and checks["disk"]["ok"]
    assert (rig.home / "palace.sqlite3").read_bytes() == b"not a database, " * 500


def test_no_redis_is_a_note_and_no_model_is_a_failure(rig):
    rig.without_model().env.update(HOME=str(rig.root), PATH=str(rig.root))
    checks = doctor(rig)
    assert failed(checks) == {"model"}
    assert checks["redis"]["ok"] and "install" in checks["redis"]["remedy"] and checks["round_trip"]["ok"]
    eventually(lambda: not list(rig.home.glob("spool/*/*.json")))


def test_a_model_that_needs_the_extra_is_told_how_to_install_it(rig, tmp_path):
    (tmp_path / "sentence_transformers.py").write_text("raise ImportError")
    rig.without_model().env.update(PYTHONPATH=str(tmp_path), STILLROOM_EMBEDDING_MODEL=str(tmp_path))
    checks = json.loads(rig.run("stillroom", "verify", "--json").stdout)["checks"]
    [remedy] = [check["remedy"] for check in checks if check["name"] == "model"]
    assert "[models]" in remedy and "online" not in remedy


def test_a_capture_that_has_waited_for_an_hour_is_a_failure(tmp_path):
    home = Home(tmp_path)
    spool.put(home, jobs.BULK, b'{"message_timestamp": 1000}')
    spool.put(home, jobs.LIVE, b"garbled")
    assert home_checks.queue(home).ok
    spool.put(home, jobs.LIVE, b'{"message_timestamp": 1000}')
    assert not home_checks.queue(home).ok


def test_hooks_are_checked_whether_installed_or_from_the_plugin(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    home, path = Home(), tmp_path / ".claude" / "settings.json"
    claude_code.INSTALLER.install()
    installed = path.read_text()
    [command] = claude_code.HOOKS.wiring().commands

    def check(text):
        path.write_text(text)
        return hook_checks.hooks(home)

    assert check(installed).ok and check(installed).remedy is None
    assert "fills the palace in" in hook_checks.hooks(Home(tmp_path / "another")).detail
    moved = tmp_path / "stillroom-hook"
    assert "cannot be run" in check(installed.replace(command, str(moved))).detail
    moved.write_text("#!/bin/sh\necho No module named stillroom_hooks >&2\nexit 1\n")
    moved.chmod(0o700)
    assert "No module named" in hook_checks.hooks(home).detail
    assert "no hook is installed for Stop" in check(installed.replace('"Stop"', '"Other"')).detail
    assert not check(json.dumps({**json.loads(installed), "disableAllHooks": True})).ok
    assert not check("{").ok

    plugin = json.dumps({"enabledPlugins": {"stillroom@stillroom": True}})
    monkeypatch.setenv("PATH", str(tmp_path / "nowhere"))
    assert not check(plugin).ok
    monkeypatch.setenv("PATH", os.path.dirname(command))
    assert check(plugin).ok and "the plugin runs" in check(plugin).detail


def test_hooks_that_are_wired_but_never_fire_are_noticed(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    home, session = Home(), tmp_path / ".claude" / "projects" / "shop" / "s.jsonl"
    machine.install(home, Install(host="claude-code"), ask=None)
    assert hook_checks.hooks(home).ok
    session.parent.mkdir(parents=True)
    session.touch()
    installed_at = os.stat(probes.fired_path(home, "claude-code")).st_mtime
    os.utime(session, (installed_at + 60,) * 2)
    assert "without running the hooks" in hook_checks.hooks(home).detail
    flow.handle(home, claude_code.HOST, {"hook_event_name": "PreToolUse", "session_id": "s"})
    assert hook_checks.hooks(home).ok
    os.utime(session, (installed_at + 86400,) * 2)
    assert not hook_checks.hooks(home).ok
