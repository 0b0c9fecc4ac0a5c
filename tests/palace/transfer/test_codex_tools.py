"""What Codex's scripts and long commands did, and the user's words without the apps' wrappers."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from stillroom_events.home import Home
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading import tools
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.screening import Screen
from tests.palace import histories
from tests.palace.histories import codex_message
from tests.palace.transfer.test_export import forget
from tests.palace.transfer.test_histories import dialogue, mine, stored

SAMPLES = Path(__file__).parents[2] / "samples" / "codex"
ASK = "Why is the total wrong?"
IN_BROWSER = (
    f'<in-app-browser-context source="ui">\nTab: /cart\n</in-app-browser-context>\n\n## My request:\n{ASK}\n'
)


@pytest.fixture
def palace(tmp_path):
    with closing(Palace(Home(str(tmp_path / "palace")))) as opened:
        yield opened


def rollout(tmp_path, *rows):
    header = {"type": "session_meta", "payload": {"id": "s", "cwd": "/src/shop"}}
    return histories.lines(tmp_path / "rollout-s.jsonl", header, done("UserMessage", "u"), *rows)


def done(kind, item_id, **fields):
    item = {"type": kind, "id": item_id, **fields}
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}


def call(call_id, name, written):
    item = {"type": "custom_tool_call", "call_id": call_id, "name": name, "input": written}
    return {"type": "response_item", "payload": item}


def output(call_id, text):
    item = {"type": "custom_tool_call_output", "call_id": call_id, "output": text}
    return {"type": "response_item", "payload": item}


def work(palace):
    return [(kind, text) for role, kind, text in stored(palace, "role", "kind", "text") if role == "tool"]


@pytest.mark.parametrize("one_at_a_time", [False, True])
def test_a_scripts_command_is_stored_in_its_place_and_as_failed(palace, one_at_a_time):
    tally = mine(palace, SAMPLES / "scripts.jsonl", cut_short=lambda: one_at_a_time)
    assert "unknown_type" not in tally.skipped
    assert work(palace) == [
        ("call", "exec_command echo error: from-code-mode; exit 2"),
        ("error", "Exit code 2\nerror: from-code-mode"),
    ]


def test_a_scripts_patches_mcp_calls_and_own_error_are_stored(palace, tmp_path):
    rows = (
        call("c", "exec", "await tools.apply_patch(p); await tools.mcp__docs__find(q); oops()"),
        done("FileChange", "exec-1", changes={"/src/shop/a.py": {"type": "add", "content": "x = 1\n"}}),
        done("McpToolCall", "exec-2", server="docs", tool="find", status="failed", error={"message": "Down"}),
        done("McpToolCall", "exec-3", server="stillroom", tool="search", result={"content": "Recalled"}),
        output("c", "Script failed\nOutput:\nRecalled\nScript error:\noops is not defined"),
    )
    mine(palace, rollout(tmp_path, *rows))
    (kind, patch), _, *errors = work(palace)
    assert kind == "edit" and patch.startswith("apply_patch /src/shop/a.py") and "+x = 1" in patch
    assert errors == [("error", "Down"), ("error", "oops is not defined")]


def test_a_command_that_was_never_polled_keeps_its_output(palace):
    mine(palace, SAMPLES / "long-command.jsonl", cut_short=lambda: True)
    found = stored(palace, "tool", "kind", "target", "text")
    assert [row[1] for row in found if row[2] == "sleep 3; echo slow-done"] == ["call", "output"]
    assert ("output", "slow-done\n") in work(palace)
    assert [kind for tool, kind, *_ in found if tool == "mcp__memory__search"] == ["call", "error"]
    assert dialogue(palace)[0] == ("user", "Why does the build fail?")


def test_a_server_that_codex_ended_has_not_failed(palace, tmp_path):
    fields = {"process_id": "7", "status": "failed", "exit_code": -1, "aggregated_output": "up"}
    mine(palace, rollout(tmp_path, done("CommandExecution", "exec-1", command=["serve"], **fields)))
    assert work(palace) == [("call", "exec_command serve"), ("output", "up")]


POLLED = (
    call("c", "exec_command", json.dumps({"cmd": "make -C /src/vault"})),
    output("c", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\nbuilding\n"),
    call("p", "write_stdin", json.dumps({"session_id": 7})),
    done(
        "CommandExecution",
        "c",
        process_id="7",
        command=["bash", "-lc", "make -C /src/vault"],
        aggregated_output="building\nno rule\n",
        exit_code=2,
    ),
    output("p", "Chunk ID: 2\nProcess exited with code 2\nOutput:\nno rule\n"),
)


def test_a_polled_commands_output_is_stored_once_and_its_failure_is_the_commands(palace, tmp_path):
    mine(palace, rollout(tmp_path, *POLLED))
    assert [row for row in stored(palace, "kind", "target", "text") if row[0] != "call"] == [
        ("output", "make -C /src/vault", "building\n"),
        ("error", "make -C /src/vault", "Exit code 2\nno rule"),
    ]


def test_a_long_command_in_an_excluded_folder_leaves_no_output(palace, tmp_path):
    mine(palace, rollout(tmp_path, *POLLED), screen=Screen(["/src/vault"]))
    assert work(palace) == [("call", "write_stdin\nsession_id: 7")]


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (IN_BROWSER, ASK),
        (f"# Files mentioned by the user:\n\n## a.py: /a.py\n\n## My request:\n{ASK}", ASK),
        (f"\n# In app browser:\n- Current URL: /cart\n\n## My request for Codex:\n{ASK}", ASK),
        (f"My template is:\n## My request:\n{ASK}", None),
        (f"# Diff comments:\nRound this down.\n## My request:\n{ASK}", None),
    ],
)
def test_an_apps_wrapper_is_left_out_and_the_users_own_words_are_not(palace, tmp_path, written, words):
    mine(palace, rollout(tmp_path, codex_message("user", written)))
    assert dialogue(palace) == [("user", words or written)]


@pytest.mark.parametrize("forgotten", [False, True])
def test_what_was_filed_in_its_wrapper_is_not_filed_again(palace, tmp_path, forgotten):
    earlier = [
        Content("user", Kind.MESSAGE, IN_BROWSER),
        tools.describe_call("c", "exec", "tools.shell()")[1],
    ]
    Ingest(palace).records([Record(Origin(1, "r", "s", wing="shop"), earlier)])
    if forgotten:
        forget(palace, wing="shop")
    before = stored(palace, "text")
    command = done("CommandExecution", "exec-1", command=["ls"], aggregated_output="a.py")
    rows = codex_message("user", IN_BROWSER), call("c", "exec", "tools.shell()"), command
    mine(palace, rollout(tmp_path, *rows))
    assert stored(palace, "text") == before
