"""Work that moves, or drops out of sight, while somebody is waiting for it."""

import os
import threading
import time
from types import SimpleNamespace

import pytest
import redis

from stillroom_events.home import Home
from stillroom_events.settings import Settings
from stillroom_events.wire import jobs, spool
from stillroom_palace.erasure.order import Order
from stillroom_workers.events import EventLog
from stillroom_workers.queueing import job_queue
from stillroom_workers.queueing.dead_letters import DeadLetters
from stillroom_workers.writer import health
from stillroom_workers.writer.erasing.eraser import Eraser
from stillroom_workers.writer.worker import Worker
from tests.rig import eventually, freeze, stored


@pytest.fixture
def server(redis_server):
    with redis.Redis("127.0.0.1", redis_server, password="p@ss/word") as client:
        yield client


@pytest.fixture
def worker(rig, redis_server):
    """It is not run, so jobs move only when the test moves them."""
    rig.configure(f'redis_url = "redis://:p%40ss%2Fword@127.0.0.1:{redis_server}"')
    made = Worker(Home(rig.home))
    made.chores.each.clear()
    yield made
    made.palace.close()


def drain_through(worker, *steps):
    """Take one step each time that `drain` says it is still waiting. It has to wait for them all."""
    left = list(steps)
    worker.health.drain(None, lambda progress: left and left.pop(0)())
    assert left == []


def test_drain_waits_for_a_redis_that_falls_silent_late(worker, server, monkeypatch):
    pid, skipped, frozen = server.info()["process_id"], [], []
    clock = SimpleNamespace(
        monotonic=lambda: time.monotonic() + sum(skipped), sleep=time.sleep, time=time.time
    )
    for module in (health, job_queue):
        monkeypatch.setattr(module, "time", clock)
    worker.queue.enqueue(jobs.BULK, "mine_file", {})
    drain_through(
        worker,
        lambda: (skipped.append(3600), eventually(lambda: worker.queue.state().backend == "redis")),
        lambda: frozen.append(freeze(pid)),
        lambda: frozen[0].resume(),
        server.flushall,
    )


def test_drain_sees_a_job_that_is_handed_from_the_spool_to_redis_while_it_counts(worker, server, monkeypatch):
    jobs.enqueue(worker.home, None, jobs.LIVE, "capture", {})
    waiting = spool.waiting

    def after_the_handover(home, queue):
        for path in waiting(home, jobs.LIVE):
            worker.queue.enqueue(jobs.BULK, "hand_off", {})
            os.unlink(path)
        return waiting(home, queue)

    monkeypatch.setattr(spool, "waiting", after_the_handover)
    drain_through(worker, server.flushall)


def test_a_retried_job_that_fails_again_at_once_is_still_a_dead_letter(tmp_path, monkeypatch):
    home = Home(tmp_path)
    letters = DeadLetters(home, EventLog(home, Settings))
    job = (jobs.LIVE, "unknown", b"garbled", "the job is not a readable message")
    letters.bury(*job)
    consumer = threading.Thread(target=letters.bury, args=job)

    def put(*message):
        consumer.start()
        consumer.join(0.5)

    monkeypatch.setattr(spool, "put", put)
    letters.retry([])
    consumer.join()
    assert len(letters) == 1


def test_forgetting_covers_the_rest_of_a_transcript_that_an_earlier_capture_hands_on(rig):
    rig.without_model().in_the_worker(
        """
import threading, time
from stillroom_palace.transfer import ingest
from stillroom_workers.intake import capturing
from stillroom_workers.writer.actors import Actors
from stillroom_workers.writer.erasing.eraser import Eraser
ingest._SLICE_S = capturing._LIVE_READ_S = -1
asked, run = threading.Event(), Eraser.run
Eraser.run = lambda *arguments, **options: asked.set() or run(*arguments, **options)
def late(actor):
    return lambda *arguments: (asked.wait(), time.sleep(0.5), actor(*arguments))
Actors.capture, Actors.mine_file = late(Actors.capture), late(Actors.mine_file)
"""
    )
    rig.cli("drain")
    rig.hook("Stop", transcript_path=rig.transcript().user("Keep this.").user("Zorblatting").path)
    assert rig.cli("forget", "--pattern", "zorblat", "--yes")["drawers"] == 1
    rig.cli("drain")
    assert stored(rig.home) == [("user", "message", "Keep this.")]


def test_forgetting_covers_an_earlier_capture_that_has_to_be_retried(rig):
    rig.without_model().in_the_worker(
        """
import threading
from stillroom_workers.writer.actors import Actors
from stillroom_workers.writer.erasing.eraser import Eraser
asked, run, capture, tries = threading.Event(), Eraser.run, Actors.capture, []
Eraser.run = lambda *arguments, **options: asked.set() or run(*arguments, **options)
def unlucky(*arguments):
    tries.append(asked.wait())
    if len(tries) < 3:
        raise OSError("not yet")
    capture(*arguments)
Actors.capture = unlucky
"""
    )
    rig.cli("drain")
    rig.hook("Stop", transcript_path=rig.transcript().user("Keep this.").user("Zorblatting").path)
    assert rig.cli("forget", "--pattern", "zorblat", "--yes")["drawers"] == 1
    rig.cli("drain")
    assert stored(rig.home) == [("user", "message", "Keep this.")]


def test_forgetting_covers_the_end_of_a_transcript_that_no_hook_reported(rig):
    transcript = rig.without_model().transcript().user("Keep this.").user("Zorblatting one")
    rig.hook("Stop", transcript_path=transcript.path)
    rig.cli("drain")
    transcript.assistant("Zorblatting two")
    assert rig.cli("forget", "--pattern", "zorblat", "--yes")["drawers"] == 2
    rig.cli("mine", transcript.path)
    assert stored(rig.home) == [("user", "message", "Keep this.")]


def test_forgetting_warns_of_the_jobs_that_it_cannot_let_run(worker, server):
    def warnings():
        return str(worker.parts[Eraser].run(Order("redact"), confirmed=False).warnings)

    capture = {"host": "claude-code", "session_id": "s", "project": "/shop", "at": 0}
    bury = worker.queue.dead_letters.bury
    bury(jobs.LIVE, "capture", jobs.encode(jobs.LIVE, "capture", capture)[1], "failed")
    assert "failed jobs that name" not in warnings()
    bury(
        jobs.LIVE,
        "capture",
        jobs.encode(jobs.LIVE, "capture", capture | {"transcripts": ["/s"]})[1],
        "failed",
    )
    assert "failed jobs that name" in warnings()
    frozen = freeze(server.info()["process_id"])
    try:
        assert "Redis does not answer" in warnings()
    finally:
        frozen.resume()
