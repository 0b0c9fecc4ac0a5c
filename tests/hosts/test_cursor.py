"""Cursor cannot be run in a test. These payloads and files follow its documents and public descriptions."""

import hashlib
import json
import sqlite3
from contextlib import closing
from itertools import permutations

import pytest

from stillroom.hosts.cursor import INSTALLER
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.home.pauses import Pauses
from stillroom_events.wire import jobs
from stillroom_hooks import flow
from stillroom_hooks.hosts import claude_code
from stillroom_hooks.hosts.cursor import HOST
from stillroom_hooks.session import Session
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Ingest
from stillroom_workers.intake import capturing
from tests.palace import histories
from tests.palace.histories import ANSWER, ASK, AT, ISO
from tests.palace.transfer.test_histories import mine, stored

PROJECT, COMMAND = "/src/kiln", {"command": "make clock"}
ASKED = f"<timestamp>Sunday, Mar 1, 2026, 10:00 AM (UTC)</timestamp>\n<user_query>\n{ASK}\n</user_query>"
FAILED = json.dumps({"output": "no rule", "exitCode": 2})
WHOLE = [
    ("call", "Shell make clock"),
    ("error", "Exit code 2\nno rule"),
    ("message", ANSWER),
    ("message", ASK),
]


@pytest.fixture
def palace(tmp_path):
    with closing(Palace(Home(str(tmp_path / "palace")))) as opened:
        yield opened


@pytest.fixture
def fire(tmp_path, palace, monkeypatch):
    def file(home, address, queue, name, fields):
        job = capturing.Capture(**fields)
        Ingest(palace, project=job.project).records(capturing.reported(job))

    monkeypatch.setattr(jobs, "enqueue", file)
    monkeypatch.setattr(Session, "ask", lambda self, name, *_, **__: {"text": name})
    monkeypatch.setattr(Session, "wake_worker", lambda self: True)
    common = {
        "conversation_id": "c1",
        "session_id": "c1",
        "cursor_version": "3",
        "workspace_roots": [PROJECT],
    }
    return lambda name, host=HOST, **own: flow.handle(Home(tmp_path / "palace"), host, common | own, name)


def database(path, **tables):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        for table, rows in tables.items():
            db.execute(f"CREATE TABLE {table} ({'id, data' if table == 'blobs' else 'key, value'})")
            db.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows.items())
    return path


def chat(home):
    printed = "Exit code: 2\n\nCommand output:\n\n```\nno rule\n```\n\nCommand completed."
    use = {"toolCallId": "chat-1", "toolName": "Shell"}
    own = {"toolCallId": "chat-2", "toolName": "CallMcpTool", "args": {"server": "user-stillroom"}}
    messages = [
        {"role": "system", "content": "NOISE"},
        {"role": "user", "content": f"<user_info>\nWorkspace Path: {PROJECT}\n</user_info>"},
        {"role": "user", "content": [{"type": "text", "text": ASKED}]},
        {"role": "assistant", "content": [{"type": "tool-call", "args": COMMAND, **use}]},
        {"role": "tool", "content": [{"type": "tool-result", "result": printed, **use}]},
        {"role": "assistant", "content": [{"type": "tool-call", **own}]},
        {"role": "tool", "content": [{"type": "tool-result", "result": "NOISE", **own}]},
        {"role": "user", "content": "NOISE", "providerOptions": {"cursor": {"isSummary": True}}},
        {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]},
    ]
    blobs = {hashlib.sha256(data := json.dumps(one).encode()).hexdigest(): data for one in messages}
    root = b"".join(b"\n " + bytes.fromhex(name) for name in blobs)
    meta = json.dumps({"agentId": "c1", "latestRootBlobId": "00", "createdAt": AT * 1000}).encode().hex()
    shuffled = dict(sorted(blobs.items()))
    return database(home / ".cursor/chats/0/c1/store.db", meta={"0": meta}, blobs={**shuffled, "00": root})


def editor(home, **more):
    use = {"name": "run_terminal_cmd", "toolCallId": "ed-1", "params": json.dumps(COMMAND), "result": FAILED}
    bubbles = {"z": {"type": 1, "text": ASK}, "y": {"toolFormerData": use}, "x": {"text": ANSWER}}
    rows = {f"bubbleId:c1:{name}": {"type": 2, "createdAt": ISO, **one} for name, one in bubbles.items()}
    rows["composerData:c1"] = {"fullConversationHeadersOnly": [{"bubbleId": name} for name in bubbles]}
    user, listed = home / ".config/Cursor/User", json.dumps({"allComposers": [{"composerId": "c1"}]})
    database(user / "workspaceStorage/0/state.vscdb", ItemTable={"composer.composerData": listed})
    histories.write(user / "workspaceStorage/0/workspace.json", json.dumps({"folder": f"file://{PROJECT}"}))
    written = {key: json.dumps(row) for key, row in rows.items()}
    return database(user / "globalStorage/state.vscdb", cursorDiskKV=written | more)


def transcript(home):
    said = [
        ("user", {"type": "text", "text": ASKED}),
        ("assistant", {"type": "tool_use", "name": "Shell", "input": COMMAND}),
        ("assistant", {"type": "text", "text": ANSWER}),
    ]
    rows = ({"role": role, "message": {"content": [part]}} for role, part in said)
    return histories.lines(home / ".cursor/projects/src-kiln/agent-transcripts/c1/c1.jsonl", *rows)


def turn(fire):
    fire("beforeSubmitPrompt", prompt=ASK)
    fire("postToolUse", tool_name="Shell", tool_input=COMMAND, tool_use_id="hook-1", tool_output=FAILED)
    fire("postToolUse", tool_name="MCP:search", tool_input={}, tool_use_id="hook-2", tool_output="NOISE")
    fire("afterAgentResponse", text=ANSWER)


@pytest.mark.parametrize("history", [chat, editor])
def test_a_database_gives_its_chat_in_order_and_in_its_wing(palace, tmp_path, history):
    mine(palace, history(tmp_path))
    assert stored(palace, "kind", "text") == [WHOLE[3], *WHOLE[:3]]
    assert set(stored(palace, "wing", "session_id", "authored_at")) == {("kiln", "c1", AT)}


@pytest.mark.parametrize("live", [True, False])
@pytest.mark.parametrize("order", list(permutations([chat, editor, transcript])))
def test_every_record_of_one_chat_together_stores_each_thing_once(palace, tmp_path, fire, order, live):
    if live:
        turn(fire)
        assert sorted(stored(palace, "kind", "text")) == WHOLE
    for history in order:
        mine(palace, history(tmp_path))
    assert sorted(stored(palace, "kind", "text")) == WHOLE


def test_a_chat_of_an_unknown_version_is_named_and_the_others_are_filed(palace, tmp_path):
    with pytest.raises(StillroomError, match="1 of its chats"):
        mine(palace, editor(tmp_path, **{"composerData:a0": '{"_v": 99}'}))
    assert sorted(stored(palace, "kind", "text")) == WHOLE


@pytest.mark.parametrize("history", [chat, transcript])
def test_a_pause_that_began_within_a_prompts_minute_keeps_it_out(palace, tmp_path, history):
    histories.write(tmp_path / "palace/pauses/all.json", json.dumps([[AT + 20, AT + 40]]))
    pauses = Pauses(Home(tmp_path / "palace"))

    def refusal(origin):
        return "paused" if pauses.covers("c1", origin.authored_at, origin.within_s) else None

    assert mine(palace, history(tmp_path), refusal=refusal).stored == 0


def test_memory_is_recalled_only_where_cursor_passes_it_on(fire):
    use = {"tool_name": "Shell", "tool_input": COMMAND}
    assert fire("sessionStart") == {"additional_context": "wake-up"}
    assert fire("postToolUse", tool_output=FAILED, **use) == {"additional_context": "known-fix"}
    assert fire("postToolUseFailure", error_message="timed out", **use) is None
    assert fire("afterAgentResponse", text=ANSWER) is None
    assert fire("preCompact") is None
    assert fire("beforeSubmitPrompt", prompt="Go") == {"continue": True, "additional_context": "wake-up"}
    assert fire("beforeSubmitPrompt", prompt="Go") is None


def test_claude_codes_hook_leaves_other_hosts_payloads_alone(fire, palace, monkeypatch):
    assert fire("UserPromptSubmit", claude_code.HOST, prompt=ASK) is None
    assert stored(palace, "text") == []
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert claude_code.HOST.read("Stop", {"session_id": "s", "timestamp": ISO}) is None
    assert claude_code.HOST.read("Stop", {"session_id": "s"}).session_id == "s"


def test_an_install_keeps_the_users_hooks_and_can_be_undone(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    theirs = {"version": 1, "hooks": {"sessionStart": [{"command": "./greet.sh"}]}}
    hooks = histories.write(tmp_path / ".cursor/hooks.json", json.dumps(theirs))
    assert INSTALLER.install()["changed"] and not INSTALLER.install()["changed"]
    assert INSTALLER.hooks.wiring().missing == []
    assert json.loads((tmp_path / ".cursor/mcp.json").read_text())["mcpServers"]["stillroom"]["args"] == [
        "mcp"
    ]
    INSTALLER.uninstall()
    assert json.loads(hooks.read_text()) == theirs
