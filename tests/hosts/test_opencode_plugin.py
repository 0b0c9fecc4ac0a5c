"""OpenCode's installer, and its plugin under Node with a stand-in for the hook."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from stillroom.hosts import opencode
from stillroom.hosts.opencode import INSTALLER
from stillroom_events import deadlines
from stillroom_events.errors import StillroomError
from tests.programs import require

# A turn, a compaction and another request. It prints what the model would have got.
TURN = """
const { default: plugin } = await import(process.argv[1]);
const client = { session: { get: async () => ({ data: {} }) } };
const hooks = await plugin.server({ client, directory: "/kiln" });
const sessionID = "s", parts = [{ id: "p", type: "text", text: "Go" }], result = { output: "Done" }, system = [];
await hooks["chat.message"]({ sessionID }, { message: { id: "m" }, parts });
await hooks["tool.execute.after"]({ sessionID, callID: "c", tool: "bash", args: {} }, result);
await hooks["experimental.chat.system.transform"]({ sessionID }, { system });
await hooks.event({ event: { type: "session.compacted", properties: { sessionID } } });
await hooks["experimental.chat.system.transform"]({ sessionID }, { system });
await hooks.dispose();
console.log(JSON.stringify([parts.map((part) => part.text), result.output, system]));
"""
ECHO = """import json, sys
sent = json.load(sys.stdin)
print(json.dumps({"context": sent.get("source") or sent["hook_event_name"]}))"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "opencode").mkdir()
    return tmp_path / "opencode"


@pytest.fixture
def turn(folder, monkeypatch):
    def turn(program):
        hook = folder / "it's a $hook"
        if program:
            hook.write_text(program)
            hook.chmod(0o700)
        monkeypatch.setattr(opencode, "installed_command", lambda name: hook)
        (folder / "package.json").write_text('{"type": "module"}')
        argv = [require("node"), "--input-type=module", "-e", TURN, INSTALLER.install()["settings_file"]]
        return json.loads(subprocess.run(argv, capture_output=True, check=True, timeout=120).stdout)

    return turn


def test_what_is_recalled_reaches_the_model_and_compaction_renews_the_briefing(turn):
    assert turn(f"#!{sys.executable}\n{ECHO}") == [["Go", "prompt"], "Done\ntool", ["startup", "compact"]]


@pytest.mark.parametrize("program", ["", "#!/bin/sh\necho broken; exit 1", "#!/bin/sh\nexec sleep 600"])
def test_a_missing_broken_or_hung_hook_leaves_the_turn_alone(turn, monkeypatch, program):
    monkeypatch.setattr(deadlines, "HOST_S", 0.1)
    assert turn(program) == [["Go"], "Done", []]


def test_an_install_is_repeatable_and_is_undone_whole(folder):
    mine = '{\n  // Mine.\n  "mcp": {\n    "glaze": {"type": "remote"},\n  },\n}\n'
    (settings := folder / "opencode.jsonc").write_text(mine)
    assert [INSTALLER.install()["changed"] for _ in range(2)] == [True, False]
    assert INSTALLER.hooks.wiring().homes == [os.environ["STILLROOM_HOME"]]
    assert '"mcp"\n' in settings.read_text() and not (folder / "opencode.json").exists()
    assert INSTALLER.uninstall()["changed"] and not INSTALLER.hooks.wiring().is_wired
    assert settings.read_text() == mine


def test_the_users_own_plugin_and_server_of_our_name_are_kept(folder):
    (folder / "plugins").mkdir()
    theirs = {"plugins/stillroom.js": "// Mine.", "opencode.json": '{"mcp": {"stillroom": {"url": "x"}}}'}
    for name, text in theirs.items():
        (folder / name).write_text(text)
    with pytest.raises(StillroomError, match="plugin of yours"):
        INSTALLER.install()
    INSTALLER.uninstall()
    assert {name: (folder / name).read_text() for name in theirs} == theirs


def test_the_sessions_in_the_one_database_are_counted_without_subagents(folder):
    with closing(sqlite3.connect(folder / "opencode.db")) as db:
        db.executescript("CREATE TABLE session (parent_id); INSERT INTO session VALUES (NULL), (NULL), ('s')")
    assert [INSTALLER.count_in(path) for path in INSTALLER.sessions()] == [2]


def test_only_a_message_counts_as_use(folder):
    with closing(sqlite3.connect(folder / "opencode.db")) as db:
        db.executescript(
            "CREATE TABLE session_message (time_created); INSERT INTO session_message VALUES (5000)"
        )
    assert [INSTALLER.used_at(path) for path in INSTALLER.sessions()] == [5]
