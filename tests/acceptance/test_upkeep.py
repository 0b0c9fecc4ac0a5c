"""Upkeep through the commands, and its schedule on a worker whose clock jumps."""

import sqlite3
import time
from contextlib import closing
from datetime import date, timedelta

import pytest

from stillroom_events.home import Home
from stillroom_events.wire import jobs
from stillroom_workers.writer.worker import Worker
from tests.rig import Rig, eventually


@pytest.fixture(scope="module")
def module_rig(tmp_path_factory):
    """Its check has a schedule, whose next slot is months away."""
    made = Rig(tmp_path_factory.mktemp("shared")).without_model().unhurried()
    made.env["STILLROOM_CHECK_SCHEDULE"] = f"0 4 1 {(date.today() + timedelta(180)).month} *"
    yield made
    made.stop()


def test_the_garden_takes_this_projects_wing_and_fills_its_closet(shared):
    note = shared.cli("remember", "Staging deploys need the VPN.")
    shared.cli("remember", "Another project's note.", "--wing", "elsewhere")
    result = shared.cli("garden")
    assert result["scope"] == {"wing": note["wing"], "room": None, "lookback_days": 90}
    assert result["drawers_analyzed"] == 1 and "no vector yet" in result["warnings"][0]
    assert shared.events("--event", "garden_completed")[-1]["data"]["scope_wing"] == note["wing"]
    for command in ("closet", "timeline"):
        shown = shared.run("stillroom", command).stdout.decode()
        assert f"need the VPN.  [{note['drawer_id']}]" in shown and "Another" not in shown
    assert "no wing" in shared.cli("garden", "--wing", "nowhere")["warnings"][0]


def test_opening_is_a_use_and_needs_no_write_lock_but_being_listed_is_none(shared):
    drawer_id = shared.cli("remember", "Invoices are numbered by year.")["drawer_id"]
    shared.cli("search", "invoices")
    shared.cli("drain")
    assert shared.cli("pin", drawer_id)["uses"] == 0
    with closing(sqlite3.connect(shared.home / "palace.sqlite3")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        shared.cli("get", drawer_id)
    assert eventually(lambda: shared.cli("unpin", drawer_id)["uses"]) == 1
    assert shared.cli("rate", drawer_id, "not-useful")["rating"] == "not-useful"
    assert "no drawer" in shared.error("rate", "0123", "useful")


def test_status_shows_last_and_next_runs(shared):
    shared.cli("decay")
    shown = shared.run("stillroom", "status").stdout.decode()
    assert "decay last ran 2" in shown and "check has not run yet, next 2" in shown


def test_after_a_long_sleep_each_pass_is_queued_once_and_runs_once(rig):
    rig.configure('queue = "spool"\ncheck_schedule = "0 4 * * 0"\ndecay_schedule = "off"')
    now = [time.time()]
    worker = Worker(Home(str(rig.home)), clock=lambda: now[0])

    def pending_after(seconds):
        now[0] += seconds
        worker.upkeep.queue_due(worker.queue)
        return worker.queue.state([jobs.UPKEEP]).pending

    assert [pending_after(seconds) for seconds in (0, 30 * 86_400, 60, 8 * 86_400)] == [0, 2, 2, 2]
    worker.queue.enqueue(jobs.UPKEEP, "garden", {"queued_at": now[0] - 8 * 86_400})
    worker.queue.start(worker.upkeep.actors(discover=lambda: None), lambda: True)
    eventually(lambda: not worker.queue.state().pending)
    assert pending_after(0) == 0
    assert len(rig.events("--event", "garden_completed")) == 1
    ran = {task: bool(runs.last_run) for task, runs in worker.health.state().upkeep.items()}
    assert ran == {"garden": True, "decay": False, "check": True}
    worker.palace.close()
