"""Hung, frozen and damaged parts come back without anyone's help."""

import json
import os
import signal
import time
from types import SimpleNamespace

import pytest

from evals.crash import campaign
from stillroom_events.home import Home, launch, pulse
from stillroom_events.home.locks import ProcessLock
from stillroom_events.operations.running import State
from stillroom_events.wire import jobs
from stillroom_workers.runtime import watchdog
from tests.programs import require
from tests.rig import UNHURRIED_CODE, eventually, freeze, stored


def texts(rig, **where):
    return sorted(text for _, _, text in stored(rig.home, **where))


def test_eight_sessions_an_import_and_searches_survive_a_short_campaign(tmp_path):
    require("redis-server")
    figures = campaign.run(tmp_path, faults=8, seed=1)
    assert figures["problems"] == {}
    assert figures["faults"]["kill the worker"] == 1
    assert figures["items owed"] >= 8 * campaign.ITEMS_BETWEEN_FAULTS


def test_a_frozen_worker_is_reported_is_not_waited_for_and_is_replaced_by_a_hook(shared):
    shared.cli("remember", "Before the freeze")
    before = shared.cli("drain")
    freeze(before["worker"]["pid"])
    shared.hook("Stop", "frozen", last_assistant_message="During the freeze")
    state = shared.hurried().cli("status")
    assert State.model_validate(state).model_dump() == state and "stalled" in state["warnings"][0]
    assert (state["worker"], state["drawers"]) == (before["worker"], before["drawers"])
    assert state["queue"]["pending"] == 1
    shared.hook("PreToolUse", "frozen", tool_input={"command": "make release"})
    assert "stalled" in shared.events("--event", "interject_skipped")[-1]["data"]["detail"]

    eventually(lambda: shared.hook("PreCompact", "frozen") or shared.events("--event", "worker_replaced"))
    after = shared.cli("drain")
    assert after["worker"] != before["worker"] and any("replaced" in line for line in after["warnings"])
    assert texts(shared, session_id="frozen") == ["During the freeze"]


def test_a_jump_of_the_clock_is_not_taken_for_a_hang(shared, monkeypatch):
    home, pid = Home(shared.home), shared.cli("status")["worker"]["pid"]
    frozen = freeze(pid)
    long_ago = time.monotonic() - 3 * pulse.HUNG_S
    os.utime(shared.home / "run" / "worker.lock", (long_ago, long_ago))

    def wake(seconds):
        """The worker runs again between the watchdog's two looks."""
        assert seconds > pulse.BEAT_S
        frozen.resume()
        eventually(lambda: pulse.silence(home) < pulse.HUNG_S)

    monkeypatch.setattr(watchdog, "time", SimpleNamespace(sleep=wake))
    try:
        assert not watchdog.end_if_hung(home, pid)
    finally:
        frozen.resume()
    assert shared.cli("status")["worker"]["pid"] == pid


def test_a_wedged_writer_is_replaced_by_the_command_that_waits_for_it(rig):
    rig.without_model().in_the_worker(
        f"""
import os, time
from stillroom_palace.knowledge import notes
from stillroom_workers.runtime import watchdog
watchdog.WEDGED_S = 2
def wedge(palace, *arguments, **options):
    open({str(rig.root / "wedged")!r}, "w").close()
    with palace.database.writing():
        time.sleep(3600)
if not os.path.exists({str(rig.root / "wedged")!r}):
    notes.remember = wedge
""",
    )
    rig.cli("remember", "Sent again to the next worker")
    assert texts(rig) == ["Sent again to the next worker"] and rig.events("--event", "worker_replaced")


def test_the_jobs_after_the_damage_in_redis_file_are_saved(shared):
    require("redis-server")
    home, pid = Home(shared.home), shared.cli("drain")["worker"]["pid"]
    freeze(pid)
    for number in range(3):
        shared.hook("SubagentStop", "aof", agent_type="x", last_assistant_message=f"Queued {number}")
    ProcessLock(home, "redis").end_holder(0)
    path = max((shared.home / "redis").rglob("*.aof"), key=lambda path: path.stat().st_size)
    path.write_bytes(b"*9\r\n\xff\xff" + path.read_bytes()[6:])
    os.kill(pid, signal.SIGKILL)
    assert shared.cli("drain")["queue"]["backend"] == "redis"
    assert texts(shared, session_id="aof") == [f"Queued {number}" for number in range(3)]
    assert shared.events("--event", "redis_repaired")[-1]["data"]["jobs"] == 3


def test_a_job_that_crashes_the_worker_is_given_up_and_later_ones_proceed(rig):
    rig.without_model().env["PYTHONPATH"] = os.path.join(os.path.dirname(campaign.__file__), "poison")
    home = Home(rig.home)
    (rig.root / "poison.jsonl").touch()
    job = {"path": str(rig.root / "poison.jsonl"), "source": "claude-code"}
    jobs.enqueue(home, None, jobs.LIVE, "mine_file", job)
    rig.hook("Stop", last_assistant_message="Behind the poison")
    eventually(lambda: rig.run("stillroom", "drain").returncode == 0, 180)
    [dead] = rig.cli("dead-letters")["jobs"]
    assert "died 5 times" in dead["error"] and texts(rig) == ["Behind the poison"]
    assert launch.start_failure(home) is None


def test_a_raising_embedder_is_announced_and_one_bad_text_blocks_no_other(rig):
    broken = rig.root / "broken"
    rig.in_the_worker(
        f"""
import os
from stillroom_palace.index.onnx_model import OnnxMiniLM
embed = OnnxMiniLM.embed
def fussy(self, texts, **options):
    if os.path.exists({str(broken)!r}) or any("cursed" in text for text in texts):
        raise RuntimeError("bad tensor")
    return embed(self, texts, **options)
OnnxMiniLM.embed = fussy
""",
        everywhere=UNHURRIED_CODE,
    )
    # The model may first have to download.
    eventually(lambda: "embedding model" not in str(rig.cli("search", "anything")["warnings"]), 300)
    broken.touch()
    notes = ["Orders are kept in PostgreSQL.", "A cursed text.", "Invoices go out on Monday."]
    ids = [rig.cli("remember", note)["drawer_id"] for note in notes]
    rig.cli("drain")
    state = rig.cli("status")
    assert state["vectors_pending"] == 3 and ids[0] in json.dumps(state["warnings"])
    assert "bad tensor" in rig.hook("SessionStart", source="startup")
    found = rig.cli("search", "postgresql")
    assert found["results"][0]["text"] == notes[0] and "keywords only" in found["warnings"][0]

    broken.unlink()
    state = rig.cli("drain")
    assert state["vectors_pending"] == 1 and ids[1] in json.dumps(state["warnings"])


@pytest.mark.parametrize("then_uninstall", [False, True])
def test_only_new_unreported_sessions_of_a_captured_project_are_picked_up(shared, then_uninstall):
    shared.env["HOME"] = str(shared.root)
    name = shared.project.name
    shared.transcript(f"{name}-old").user("From before capture", at="2024-01-01T00:00:00Z")
    reported = shared.transcript(name).user("Reported")
    shared.hook("Stop", name, transcript_path=reported.path)
    shared.hook("SessionStart", f"{name}-paused", env={"STILLROOM_PAUSED": "1"})
    shared.hook("SessionStart", f"{name}-excluded", env={"STILLROOM_EXCLUDE": str(shared.project)})
    shared.cli("drain")
    if then_uninstall:
        shared.cli("uninstall", "claude-code")
    shared.stop()
    reported.user("Its unreported end")
    shared.transcript(f"{name}-silent").user("No hook ran")
    for kept_out in ("old", "paused", "excluded"):
        shared.transcript(f"{name}-{kept_out}").user(f"Kept out: {kept_out}")
    shared.transcript(f"{name}-other", shared.root / "other").user("Kept out: another project")
    shared.cli("drain")
    picked_up = [] if then_uninstall else ["Its unreported end", "No hook ran"]
    assert texts(shared, wing=name) == [*picked_up, "Reported"]
    assert not [text for text in texts(shared) if "Kept out" in text]
