"""`install` and `uninstall` with no host."""

import json
import os
import pty
import subprocess

import pytest

from tests.rig import BIN, Transcript

DECISION = "We decided to store invoices in PostgreSQL."


@pytest.fixture
def machine(rig):
    """A user who has had one session of Claude Code, and has no agent on the PATH."""
    user = rig.root / "user"
    (user / ".claude" / "projects" / "shop").mkdir(parents=True)
    Transcript(user / ".claude/projects/shop/s1.jsonl", "s1", rig.project).user(DECISION)
    moved = ("CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
    rig.without_model().env.update(dict.fromkeys(moved, ""), HOME=str(user), PATH=str(rig.root / "empty"))
    rig.user, rig.settings = user, user / ".claude" / "settings.json"
    return rig


def answering(rig, answer):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    done = subprocess.run(
        [BIN / "stillroom", "install"], stdin=theirs, stdout=theirs, cwd=rig.project, env=rig.environment()
    )
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    return done.returncode, shown


def test_nothing_changes_without_a_yes(machine):
    before = set(machine.root.rglob("*"))
    done = machine.run("stillroom", "install")
    assert done.returncode == 1
    assert str(machine.settings) in done.stdout.decode() and b"no terminal" in done.stdout
    code, shown = answering(machine, b"\n")
    assert code == 1 and "Go ahead?" in shown
    assert set(machine.root.rglob("*")) == before


def test_a_yes_wires_imports_and_shows_the_past_and_uninstall_undoes_it(machine):
    machine.settings.write_text('{"model": "opus"}')
    code, shown = answering(machine, b"y\n")
    assert code == 0 and DECISION in shown
    assert "stillroom-hook" in machine.settings.read_text()
    machine.cli("install", "systemd")
    removed = machine.cli("uninstall")
    assert [host["host"] for host in removed["hosts"]] == ["claude-code", "systemd"] and removed["stopped"]
    assert json.loads(machine.settings.read_text()) == {"model": "opus"}


def test_broken_settings_of_one_host_do_not_stop_the_rest(machine):
    machine.settings.write_text("{broken")
    (machine.user / ".gemini").mkdir()
    for words in (("install", "--yes"), ("uninstall",)):
        done = machine.run("stillroom", *words, "--json")
        claude, gemini = json.loads(done.stdout)["hosts"]
        assert done.returncode == 1 and str(machine.settings) in claude["error"] and gemini["changed"]
    assert machine.settings.read_text() == "{broken"
    assert machine.texts("invoices") == [DECISION]
