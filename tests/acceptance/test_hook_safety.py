"""The hook on its own, while no worker answers."""

import json
import os
import socket
import subprocess
import sys

import dramatiq
import pytest
import redis
from dramatiq.brokers.redis import RedisBroker

from stillroom_events.home import Home
from stillroom_events.home.locks import ProcessLock
from stillroom_events.wire import jobs, spool
from tests.rig import BIN, Rig

CAPTURES = ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop", "SubagentStop", "PreCompact")
EVENTS = (*CAPTURES, "SessionEnd", "SessionStart")
PROMPT = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "Hello"}).encode()


@pytest.fixture
def rig(tmp_path):
    """The worker's lock is held and its socket is silent, as if it were frozen."""
    made = Rig(tmp_path)
    home = Home(made.home)
    held = ProcessLock(home, "worker").acquire()
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(home.socket("worker"))
        silent.listen()
        yield made
    os.close(held)
    os.unlink(home.socket("worker"))


def spooled(rig):
    return spool.waiting(Home(rig.home), jobs.LIVE)


def test_without_redis_or_an_answering_worker_every_hook_succeeds_and_spools(rig):
    assert [rig.hook(event) for event in EVENTS] == [""] * len(EVENTS)
    assert len(spooled(rig)) == len(EVENTS) - 1
    [skip] = [event for event in rig.events() if event["event"] != "interject_skipped"]
    assert (skip["event"], skip["data"]["reason"]) == ("briefing_skipped", "mempalace_unavailable")


def test_a_reminder_is_given_up_when_the_worker_does_not_answer(rig):
    assert rig.hook("UserPromptSubmit", prompt="Which database holds the orders?") == ""
    assert rig.hook("PreToolUse", tool_input={"command": "make release"}) == ""
    assert len(spooled(rig)) == 1
    assert [(event["data"]["trigger"], event["data"]["reason"]) for event in rig.events()] == [
        ("prompt_submit", "mempalace_unavailable"),
        ("tool_pre", "mempalace_unavailable"),
    ]


def test_a_redis_that_accepts_but_never_answers_is_given_up_for_the_spool(rig):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        rig.configure(f'redis_url = "redis://127.0.0.1:{silent.getsockname()[1]}"')
        for event in CAPTURES:
            rig.hook(event)
    assert len(spooled(rig)) == len(CAPTURES)


@pytest.mark.parametrize("event", CAPTURES)
def test_a_disk_that_takes_no_more_is_reported_without_failing_the_hook(rig, event):
    done = subprocess.run(
        ["sh", "-c", 'ulimit -f 0; exec "$0" claude-code', BIN / "stillroom-hook"],
        input=json.dumps({"hook_event_name": event, "session_id": "s1"}).encode(),
        capture_output=True,
        env=rig.environment(),
    )
    assert (done.returncode, done.stdout) == (0, b"")
    assert b"File too large" in done.stderr
    assert list((rig.home / "spool" / jobs.LIVE).iterdir()) == []


@pytest.mark.parametrize(
    "stdin", [b"", b"\xff\x00{", b"[]", b"{}", PROMPT[:-5], b"[" * 100_000], ids=range(6)
)
def test_a_garbled_payload_is_logged_without_failing_the_hook(rig, stdin):
    done = rig.run("stillroom-hook", "claude-code", stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (0, b"", 1)
    assert [event["event"] for event in rig.events()] == ["capture_failed"]


def test_a_host_that_never_closes_stdin_is_not_waited_for(rig):
    with rig.start("stillroom-hook", "claude-code") as hook:
        assert hook.wait(60) == 0


def test_wrong_arguments_do_not_block_the_host(rig):
    assert rig.run("stillroom-hook", "--what").returncode == 0


def test_a_broken_config_captures_nothing_and_tells_the_user_at_session_start(rig):
    rig.configure("exclude = [")
    assert rig.run("stillroom-hook", "claude-code", stdin=PROMPT).returncode == 0
    done = rig.run(
        "stillroom-hook", "claude-code", stdin=PROMPT.replace(b"UserPromptSubmit", b"SessionStart")
    )
    assert "config.toml" in json.loads(done.stdout)["systemMessage"]
    assert spooled(rig) == []


@pytest.mark.parametrize(
    ("config", "reason"),
    [('exclude = ["{root}"]', "excluded"), ('exclude = "sh*p"', "excluded"), ("paused = true", "paused")],
)
def test_an_excluded_project_or_a_paused_session_never_reaches_the_queue(rig, config, reason):
    rig.configure(config.format(root=rig.root))
    for event in CAPTURES:
        rig.hook(event, prompt="Confidential")
    assert spooled(rig) == rig.files_holding("Confidential") == []
    assert [event["data"]["reason"] for event in rig.events("--hook", "capture")] == [reason] * len(CAPTURES)


def test_a_command_run_in_an_excluded_folder_from_elsewhere_never_reaches_the_queue(rig):
    rig.configure('exclude = ["./clients/acme"]')
    for folder, output in (("clients/acme", "Confidential"), ("clients/zeta", "Harmless")):
        use = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": {"stdout": output}}
        rig.hook(
            "PostToolUse", env={"CLAUDE_PROJECT_DIR": str(rig.project)}, cwd=str(rig.root / folder), **use
        )
    assert rig.files_holding("Harmless") and not rig.files_holding("Confidential")


def test_excluding_a_project_spares_one_whose_name_only_starts_the_same(rig):
    rig.configure(f'exclude = ["{rig.root}/sho"]')
    rig.hook("Stop")
    assert len(spooled(rig)) == 1


def test_the_hook_loads_only_the_standard_library(rig):
    def loaded(*words, stdin=b""):
        command = [sys.executable, "-X", "importtime", *words]
        done = subprocess.run(command, input=stdin, capture_output=True, env=rig.environment())
        lines = [line for line in done.stderr.decode().splitlines() if line.startswith("import time:")]
        return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}

    hook = ("-c", "from stillroom_hooks.command import main; main()", "claude-code")
    capturing = loaded(*hook, stdin=PROMPT) - loaded("-c", "pass")
    briefing = loaded(*hook, stdin=PROMPT.replace(b"UserPromptSubmit", b"SessionStart")) - loaded(
        "-c", "pass"
    )
    assert (capturing | briefing) - sys.stdlib_module_names == {"stillroom_events", "stillroom_hooks"}
    assert not (capturing | briefing) & {"json", "re", "typing", "pathlib", "socket"}


def test_stock_dramatiq_consumes_and_acknowledges_the_hooks_message(rig, redis_server):
    url = f"redis://:p%40ss%2Fword@127.0.0.1:{redis_server}/3"
    rig.unhurried().hook("UserPromptSubmit", prompt="Độ ★ 支付", env={"STILLROOM_REDIS_URL": url})
    client, received = redis.Redis.from_url(url), []
    broker = RedisBroker(client=client)
    dramatiq.actor(
        lambda job: received.append(job), broker=broker, actor_name="capture", queue_name=jobs.LIVE
    )
    worker = dramatiq.Worker(broker, worker_threads=1, worker_timeout=50)
    worker.start()
    try:
        broker.join(jobs.LIVE, timeout=30_000)
    finally:
        worker.stop()
    assert [job["happenings"][0]["text"] for job in received] == ["Độ ★ 支付"]
    assert client.hlen(f"dramatiq:{jobs.LIVE}.msgs") == 0
    assert spooled(rig) == []


@pytest.mark.parametrize("url", ["redis://:wrong@127.0.0.1:{}/3", "redis://:p%40ss%2Fword@127.0.0.1:{}/99"])
def test_a_wrong_password_or_database_sends_the_job_to_the_spool(rig, redis_server, url):
    rig.hook("Stop", env={"STILLROOM_REDIS_URL": url.format(redis_server)})
    assert len(spooled(rig)) == 1
    assert redis.Redis("127.0.0.1", redis_server, password="p@ss/word").info("keyspace") == {}
