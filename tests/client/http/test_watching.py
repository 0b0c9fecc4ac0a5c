"""/health and /metrics."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
from prometheus_client.parser import text_string_to_metric_families

from stillroom_events.home import Home, write_atomically
from stillroom_events.wire import jobs
from tests.rig import eventually


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def complaint(served):
    reply = served.http.get("/health")
    assert reply.status_code == (503 if "error" in reply.json() else 200)
    return reply.json().get("error", "")


def test_metrics_count_requests_by_route_and_quote_none(served, reader, wing):
    served.call("remember", text="sorb", wing=wing)
    for path in (f"/memory/{wing}", f"/{wing}", f"/viewer/{wing}"):
        served.http.delete(path)
    drawers = served.call("status")["drawers"]
    eventually(lambda: samples(reader)["stillroom_drawers",] == drawers)
    found = samples(reader)
    assert found["stillroom_http_requests_total", "/memory/{drawer_id}", "404"] >= 1
    assert found["stillroom_http_request_seconds_count", "/api/remember"] >= 1
    assert (found["stillroom_up",], found["stillroom_dead_letters",]) == (1, 0)
    assert wing not in str(found)


def test_health_fails_while_the_worker_is_frozen_however_many_calls_wait(served):
    worker = psutil.Process(served.call("status")["worker"]["pid"])
    with served.crowd(served.key) as crowd, ThreadPoolExecutor(70) as callers:
        worker.suspend()
        try:
            waiting = [callers.submit(crowd.post, "/api/dead-letters") for _ in range(70)]
            eventually(lambda: "worker is stalled" in complaint(served))
            assert samples(served.http)["stillroom_up",] == 0
        finally:
            worker.resume()
        assert all(call.result().json()["jobs"] == [] for call in waiting)
    eventually(lambda: not complaint(served))


def test_one_keys_waiting_calls_hold_up_no_other_key(served, reader, wing):
    with (
        served.crowd(reader.headers["X-API-Key"]) as crowd,
        ThreadPoolExecutor(70) as callers,
        closing(sqlite3.connect(Home(served.rig.home).palace, 30)) as db,
    ):
        db.execute("BEGIN IMMEDIATE")
        served.rig.hook("UserPromptSubmit", wing, prompt="the queue cannot empty")
        eventually(lambda: served.call("status")["queue"]["pending"])
        draining = [callers.submit(crowd.post, "/api/drain") for _ in range(70)]
        eventually(lambda: len(psutil.Process(served.process.pid).net_connections("tcp")) > 70)
        assert "wings" in served.call("rooms") and not any(call.done() for call in draining)
    assert all(call.result().is_success for call in draining)


def test_health_fails_while_a_capture_cannot_be_filed(served, wing):
    rig, home = served.rig, Home(served.rig.home)
    with closing(sqlite3.connect(home.palace, timeout=30)) as db:
        db.execute("BEGIN IMMEDIATE")
        rig.hook("UserPromptSubmit", wing, prompt="the whitebeam waits", env={"STILLROOM_QUEUE": "spool"})
        [job] = (rig.home / "spool" / jobs.LIVE).glob("*.json")
        eventually(lambda: not complaint(served))
        # A second one, from long ago.
        old = {**json.loads(job.read_text()), "message_id": wing, "message_timestamp": 10**12}
        write_atomically(str(job.with_name(f"{10**18:020d}-old.json")), json.dumps(old).encode())
        eventually(lambda: "queue is stalled" in complaint(served))
    eventually(lambda: not complaint(served))
