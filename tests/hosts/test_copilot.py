"""Copilot CLI: the real program for what only it can show, and its recorded payloads for the rest."""

import json
import subprocess
from pathlib import Path

import pytest

from stillroom.hosts import installed_command
from stillroom.hosts.copilot import INSTALLER
from stillroom_events.home import Home, probes
from stillroom_events.wire import jobs
from stillroom_hooks import flow
from stillroom_hooks.hosts.copilot import HOST
from stillroom_hooks.session import Session
from stillroom_palace.model.entries import Kind
from tests.hosts.copilot import Host
from tests.rig import Rig, stored

PAYLOADS = json.loads((Path(__file__).parents[1] / "samples/copilot/payloads.json").read_text())
DECISION = "We decided to use Postgres for the ledger because it needs transactions."
# The message is joined from halves, so that only the failure's output holds it.
CHECK = """test -e ready || { echo "Error: the wom""bat lock is held" >&2; false; }"""


def bash(command):
    return {"tool": "bash", "input": {"command": command, "description": "Run a check"}}


def test_a_real_session_is_filed_once_and_briefs_and_mends_the_next(tmp_path):
    rig = Rig(tmp_path).without_model().unhurried()
    host = Host(rig)
    host.install()
    # In a trusted folder, Copilot runs the project's hooks for Claude Code too.
    host.env["COPILOT_ALLOW_ALL"] = "true"
    ran, heeded = tmp_path / "ran", Path(probes.fired_path(Home(str(rig.home)), "claude-code"))
    heeded.touch()
    hook = {"type": "command", "command": f"touch {ran}; {installed_command('stillroom-hook')} claude-code"}
    hooks = {
        event: [{"hooks": [hook]}] for event in ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")
    }
    (rig.project / ".claude").mkdir()
    (rig.project / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    try:
        host.run(DECISION, [bash(CHECK), bash("touch ready"), bash(CHECK), "The lock is free."])
        rig.cli("drain")
        live = stored(rig.home)
        assert rig.cli("search", "ledger")["results"][0]["headless"]
        rig.cli("mine", *host.folder.glob("session-state/*/events.jsonl"))
        rig.cli("drain")
        assert stored(rig.home) == live
        (rig.project / "ready").unlink()
        search = {"tool": "stillroom-search", "input": {"query": "ledger"}}
        first, failed, searched = host.run("Go on.", [bash(CHECK), search, "It failed."])
        rig.cli("drain")
    finally:
        rig.stop()
    assert ran.exists() and not heeded.read_bytes()
    assert [text for _, kind, text in live if kind == Kind.MESSAGE] == [DECISION, "The lock is free."]
    assert [text for _, kind, text in live if kind == Kind.ERROR] == [
        "Exit code 1\nError: the wombat lock is held"
    ]
    assert first.count("<stillroom-memory>") == 1 and "Postgres for the ledger" in first
    assert "touch ready" in json.loads(failed)["messages"][-1]["content"]
    assert DECISION in json.loads(searched)["messages"][-1]["content"]
    later = str(stored(rig.home)[len(live) :])
    assert "It failed." in later and "Postgres" not in later and "touch ready" not in later


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path / "copilot"))
    (tmp_path / "copilot").mkdir()
    return tmp_path / "copilot"


@pytest.fixture
def fire(tmp_path, folder, monkeypatch):
    recalled = {"wake-up": "A briefing.", "interject": "", "known-fix": "A remedy."}
    monkeypatch.setattr(Session, "ask", lambda self, name, *_, **__: {"text": recalled[name]})
    monkeypatch.setattr(Session, "wake_worker", lambda self: True)
    monkeypatch.setattr(jobs, "enqueue", lambda *arguments: handle.queued.append(arguments[-1]))

    def handle(sample, **fields):
        payload = {**PAYLOADS[sample], "cwd": str(tmp_path), "sessionId": "s", **fields}
        reply = flow.handle(Home(tmp_path / "home"), HOST, payload, sample.partition(".")[0])
        return reply["additionalContext"] if reply else ""

    handle.queued = []
    return handle


def test_the_briefing_comes_at_the_start_and_once_more_after_compaction(fire):
    assert "A briefing." in fire("sessionStart")
    assert not fire("userPromptSubmitted") and not fire("preCompact.manual")
    assert not fire("userPromptSubmitted.child", sessionId="child", parentAgentId="s")
    assert "A briefing." in fire("userPromptSubmitted")
    assert not fire("userPromptSubmitted")


def test_each_event_has_the_main_sessions_transcript_read(fire, folder):
    fire("userPromptSubmitted.child", sessionId="child", parentAgentId="s")
    assert fire("postToolUse") == "A remedy."
    assert not fire("postToolUseFailure.view") and not fire("sessionEnd")
    wanted = ("s", (str(folder / "session-state/s/events.jsonl"),), [])
    assert [(job["session_id"], job["transcripts"], job["happenings"]) for job in fire.queued] == [wanted] * 4


@pytest.mark.parametrize("setting", ["STILLROOM_PAUSED", "STILLROOM_EXCLUDE"])
def test_nothing_is_queued_while_paused_or_excluded(fire, tmp_path, monkeypatch, setting):
    monkeypatch.setenv(setting, "true" if setting.endswith("PAUSED") else str(tmp_path))
    for sample in PAYLOADS:
        fire(sample)
    assert not fire.queued


def test_uninstall_leaves_only_the_users_own(folder):
    theirs = {"mcpServers": {"other": {"command": "other"}}}
    (config := folder / "mcp-config.json").write_text(json.dumps(theirs))
    assert INSTALLER.install()["changed"] and not INSTALLER.install()["changed"]
    assert not INSTALLER.hooks.wiring().missing
    assert INSTALLER.uninstall()["changed"]
    assert list(folder.iterdir()) == [config] and json.loads(config.read_text()) == theirs


@pytest.mark.parametrize(
    ("line", "warned"), [('"disableAllHooks": true', 1), ('// "disableAllHooks": true', 0)]
)
def test_hooks_that_are_switched_off_are_noticed(folder, line, warned):
    (folder / "settings.json").write_text(f"// Mine\n{{\n  {line}\n}}")
    assert len(INSTALLER.install()["warnings"]) == warned


def test_a_hook_whose_program_has_gone_still_succeeds(folder):
    INSTALLER.install()
    for [entry] in json.loads((folder / "hooks/stillroom.json").read_text())["hooks"].values():
        gone = entry["bash"].replace(str(installed_command("stillroom-hook")), str(folder / "gone"))
        done = subprocess.run(["bash", "-c", gone], capture_output=True)
        assert (done.returncode, done.stdout) == (0, b"") and b"gone" in done.stderr
