"""Jobs that fail, and the processes that die under them."""

import json
import os
import signal
import sqlite3
import uuid
from contextlib import closing, contextmanager

import psutil
import pytest
import redis

from stillroom_events.home import Home
from stillroom_events.home.locks import ProcessLock
from stillroom_events.wire import jobs, spool
from tests.programs import require
from tests.rig import eventually, stored


@pytest.fixture(autouse=True)
def _redis_is_installed():
    require("redis-server")


@pytest.fixture
def session():
    return str(uuid.uuid4())


def private_redis(rig):
    return redis.Redis(unix_socket_path=Home(rig.home).socket("redis"))


@contextmanager
def writes_held_up(rig):
    """Hold SQLite's write lock, so that the worker stays inside the job it has begun."""
    with closing(sqlite3.connect(rig.home / "palace.sqlite3", timeout=30, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


def job_in_hand(rig):
    return any((rig.home / "run" / "attempts").iterdir())


def test_a_failing_job_is_retried_then_listed_and_can_be_run_again(shared, session):
    home, path = Home(shared.home), shared.root / "transcripts" / f"{session}.jsonl"
    job = {"path": str(path), "source": "claude-code"}
    assert jobs.enqueue(home, jobs.redis_address(home, "auto", ""), jobs.LIVE, "mine_file", job) == "redis"
    shared.hook("UserPromptSubmit", session, prompt="A later job")
    state = shared.cli("drain")
    assert stored(shared.home, session_id=session) == [("user", "message", "A later job")]
    assert state["queue"]["dead"] == 1 and any("dead-letters" in warning for warning in state["warnings"])
    assert sum(event["data"]["actor"] == "mine_file" for event in shared.events("--event", "job_failed")) == 4
    [dead] = shared.cli("dead-letters")["jobs"]
    assert "FileNotFoundError" in dead["error"]

    shared.transcript(session).user("Now it is there")
    assert shared.cli("retry", dead["job_id"])["retried"] == 1
    assert shared.cli("drain")["queue"]["dead"] == 0
    assert "Now it is there" in shared.texts("there")


@pytest.mark.parametrize("backend", ["redis", "spool"])
def test_unreadable_and_newer_jobs_are_set_aside_and_later_ones_proceed(shared, session, backend):
    def message(**changes):
        fields = {"queue_name": jobs.LIVE, "actor_name": "capture", "args": [{}], "kwargs": {}, "options": {}}
        return json.dumps({**fields, "message_id": uuid.uuid4().hex, **changes}).encode()

    causes = {
        b"\xff{not JSON": "not a readable message",
        b"[]": "not a readable message",
        message(options={"format": jobs.JOB_FORMAT + 1}): "newer format",
        message(actor_name="from_the_future"): "no such job",
        message(actor_name=["capture"]): "no such job",
        message(): "bad field `host`",
    }
    for number, raw in enumerate(causes):
        if backend == "spool":
            spool.put(Home(shared.home), jobs.LIVE, raw)
        else:
            private_redis(shared).hset(f"dramatiq:{jobs.LIVE}.msgs", number, raw)
            private_redis(shared).rpush(f"dramatiq:{jobs.LIVE}", number)
    shared.hook("UserPromptSubmit", session, prompt="A later job")
    shared.cli("drain", "--timeout", 30)
    errors = [job["error"] for job in shared.cli("dead-letters")["jobs"]]
    for letter in (shared.home / "spool" / "dead").iterdir():
        letter.unlink()
    found = [cause for error in errors for cause in set(causes.values()) if cause in error]
    assert sorted(found) == sorted(causes.values()), errors
    assert len(stored(shared.home, session_id=session)) == 1


def test_the_job_of_a_killed_worker_is_recovered_by_the_next_one(shared, session):
    pid = shared.cli("drain")["worker"]["pid"]
    with writes_held_up(shared):
        shared.hook("UserPromptSubmit", session, prompt="Cut off midway")
        eventually(lambda: job_in_hand(shared))
        assert private_redis(shared).llen(f"dramatiq:{jobs.LIVE}") == 0
        os.kill(pid, signal.SIGKILL)
    # dramatiq alone would wait at least a minute for the dead worker's heartbeat to expire.
    state = shared.cli("drain", "--timeout", 30)
    assert state["worker"]["pid"] != pid and state["queue"]["backend"] == "redis"
    assert stored(shared.home, session_id=session) == [("user", "message", "Cut off midway")]


def test_a_killed_redis_is_restarted_with_its_jobs(shared, session):
    shared.cli("drain")
    pid, _ = ProcessLock(Home(shared.home), "redis").holder()
    with writes_held_up(shared):
        for number in range(3):
            shared.hook("UserPromptSubmit", session, prompt=f"Queued {number}")
        assert private_redis(shared).hlen(f"dramatiq:{jobs.LIVE}.msgs") == 3
        os.kill(pid, signal.SIGKILL)
        shared.hook("UserPromptSubmit", session, prompt="Queued 3")
    assert shared.cli("drain")["queue"] == {"backend": "redis", "pending": 0, "dead": 0, "oldest_s": 0}
    texts = sorted(text for _, _, text in stored(shared.home, session_id=session))
    assert texts == [f"Queued {number}" for number in range(4)]


def test_a_live_capture_overtakes_a_bulk_import(shared, session):
    for number in range(40):
        old = shared.transcript(f"{session}-{number}")
        for turn in range(10):
            old.user(f"Old turn {turn}")
    with writes_held_up(shared):
        mining = shared.start("stillroom", "mine", shared.root / "transcripts")
        eventually(lambda: private_redis(shared).hlen(f"dramatiq:{jobs.BULK}.msgs") == 40)
        shared.hook("UserPromptSubmit", session, prompt="Live turn")
        eventually(lambda: private_redis(shared).llen(f"dramatiq:{jobs.LIVE}") == 0)
    mining.communicate(timeout=120)
    shared.cli("drain")
    texts = [text for _, _, text in stored(shared.home, wing=shared.project.name)]
    assert len(texts) == 401 and texts.index("Live turn") < 100


def test_only_the_owner_can_reach_the_home_and_redis_has_no_port(shared):
    home = Home(shared.home)
    for path in (home.path, home.run, home.palace, home.socket("worker"), home.socket("redis")):
        assert os.stat(path).st_mode & 0o077 == 0, path
    worker = psutil.Process(shared.cli("status")["worker"]["pid"])
    assert [process.net_connections("inet") for process in (worker, *worker.children())] == [[], []]


def test_an_existing_redis_is_used_with_its_password_and_database(rig, redis_server):
    rig.without_model().unhurried().configure(
        f'redis_url = "redis://:p%40ss%2Fword@127.0.0.1:{redis_server}/3"'
    )
    rig.hook("UserPromptSubmit", prompt="Through my own Redis")
    assert not spool.waiting(Home(rig.home), jobs.LIVE)
    assert rig.cli("drain")["queue"]["backend"] == "redis"
    assert rig.texts("Redis") == ["Through my own Redis"]
    assert len(rig.processes()) == 1
    rig.stop()
    server = redis.Redis("127.0.0.1", redis_server, password="p@ss/word")
    assert server.info("commandstats")["cmdstat_exec"]["calls"] == 1
    assert server.info("keyspace").keys() <= {"db3"}
