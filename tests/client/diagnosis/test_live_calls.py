"""Handshake's live calls, through the real hook, MCP server, Amplifier tool and HTTP server."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from stillroom import Client
from stillroom.hosts import claude_code
from tests.rig import BIN, UNHURRIED, Rig
from tests.served import Served

CHECKOUT = Path(__file__).parents[3]
LIVE = ("live_hooks", "live_mcp", "live_amplifier", "live_http")


@pytest.fixture(scope="module")
def palace(tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("live")).without_model().unhurried()
    said = rig.transcript().user("We decided to fire the kiln on Tuesdays, because power is cheap then.")
    rig.cli("mine", said.path)
    Client(rig.home).call("drain")
    yield rig
    rig.stop()


@pytest.fixture
def user(palace, tmp_path, monkeypatch):
    """A user's HOME with nothing installed, and a folder on their PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:/usr/bin:/bin")
    monkeypatch.setenv("STILLROOM_HOME", str(palace.home))
    monkeypatch.setenv("PYTHONPATH", UNHURRIED["PYTHONPATH"])
    return tmp_path


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o700)


def live(card):
    readings = {reading["name"]: reading for reading in card["categories"][-1]["readings"]}
    return [readings[name]["value"] for name in LIVE]


def diagnose(palace):
    return Client(palace.home).call("diagnose", category="handshake")


def traces(rig):
    with closing(sqlite3.connect(rig.home / "palace.sqlite3")) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        rows = {name: db.execute(f"SELECT * FROM {name}").fetchall() for name in tables if name != "keywords"}
    kept = [path for folder in ("events", "contexts", "pauses") for path in (rig.home / folder).glob("*")]
    # The worker tries to load its model again every so often, and logs that.
    lines = {
        path: [line for line in path.read_bytes().splitlines() if b'"model_unavailable"' not in line]
        for path in kept
    }
    return rows, lines, list(rig.project.iterdir())


def test_what_is_not_installed_or_serves_another_palace_is_no_failure(palace, user, monkeypatch):
    assert diagnose(palace)["categories"][-1]["status"] == "not measurable"
    monkeypatch.setenv("STILLROOM_HOME", str(user / "another"))
    claude_code.INSTALLER.install()
    assert live(diagnose(palace)) == [None] * 4
    assert not (user / "another").exists()


def test_memory_comes_back_through_every_surface_without_a_trace_and_not_for_a_read_only_key(palace, user):
    claude_code.INSTALLER.install()
    program(user / "bin" / "amplifier", "exit 1")
    program(user / "bin" / "python", f'touch {user}/started; exec {sys.executable} "$@"')
    key = Client(palace.home).call("key-add", name="guest", read_only=True)["key"]
    with Served(palace) as served:
        before = traces(palace)
        with served.client(key) as guest:
            card = guest.post("/api/diagnose", json={"category": "handshake", "skip_live": False}).json()
        assert live(card) == [None] * 4 and not (user / "started").exists()
        card = served.call("diagnose", category="handshake")
        assert live(card) == [1] * 4, card["categories"][-1]["examples"]
        assert traces(palace) == before


def test_a_surface_that_is_broken_or_answers_without_the_memory_is_weak(palace, user):
    claude_code.INSTALLER.install()
    for file in (user / ".claude" / "settings.json", user / ".claude.json"):
        file.write_text(file.read_text().replace(str(BIN), str(user / "bin")))
    empty = {"hookSpecificOutput": {"additionalContext": "Nothing."}}
    program(user / "bin" / "stillroom-hook", f"echo '{json.dumps(empty)}'")
    program(user / "bin" / "stillroom", "echo 'No module named mcp' >&2; exit 1")
    program(user / "bin" / "amplifier", "exit 1")
    program(user / "bin" / "python", "[ $1 = -c ] && echo True || { echo 'an old bundle' >&2; exit 1; }")
    card = diagnose(palace)
    handshake = card["categories"][-1]
    assert live(card) == [0, 0, 0, None] and handshake["status"] == "weak"
    causes = ("lacks the drawer", "No module named mcp", "an old bundle")
    assert all(cause in example for cause, example in zip(causes, handshake["examples"], strict=True))


def test_the_plugin_is_called_through_its_own_launcher(palace, user):
    for folder in (".claude-plugin", "hooks"):
        shutil.copytree(
            CHECKOUT / folder, user / "a copy" / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    (user / ".claude" / "plugins").mkdir(parents=True)
    register = {"version": 2, "plugins": {"stillroom@stillroom": [{"installPath": str(user / "a copy")}]}}
    (user / ".claude" / "plugins" / "installed_plugins.json").write_text(json.dumps(register))
    (user / ".claude" / "settings.json").write_text('{"enabledPlugins": {"stillroom@stillroom": true}}')
    assert live(diagnose(palace))[:2] == [0, 0]
    for name in ("stillroom", "stillroom-hook"):
        (user / "bin" / name).symlink_to(BIN / name)
    assert live(diagnose(palace))[:2] == [1, 1]
