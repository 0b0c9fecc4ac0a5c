"""The plugin's files agree with the package, and its launcher picks the one hook that should run."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

import stillroom
from stillroom.hosts import claude_code
from stillroom.mcp.tools import TOOLS
from stillroom_events import deadlines

ROOT = Path(__file__).parents[2]
HOOKS = json.loads((ROOT / "hooks" / "hooks.json").read_bytes())["hooks"]
AGENTS = sorted(ROOT.glob("bundle/agents/*.md"))


def fire(home, event, source="startup"):
    [hook] = HOOKS[event][0]["hooks"]
    env = {"HOME": str(home), "PATH": os.defpath, "CLAUDE_PLUGIN_ROOT": str(ROOT)}
    payload = json.dumps({"hook_event_name": event, "source": source})
    done = subprocess.run(hook["command"], shell=True, env=env, input=payload, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_manifest_has_the_packages_version_events_and_agents():
    manifest = json.loads((ROOT / ".claude-plugin" / "plugin.json").read_bytes())
    assert manifest["version"] == stillroom.__version__
    assert [ROOT / path for path in manifest["agents"]] == AGENTS
    assert {event: groups[0]["hooks"][0]["timeout"] for event, groups in HOOKS.items()} == dict.fromkeys(
        claude_code.HOST.events, deadlines.HOST_S
    )


@pytest.mark.parametrize("path", AGENTS, ids=lambda path: path.stem)
def test_an_agent_is_the_same_to_both_hosts(path):
    front = yaml.safe_load(path.read_text(encoding="utf-8").split("---\n")[1])
    assert front["meta"] == {"name": path.stem, "description": front["description"]}
    assert front["name"] == path.stem


@pytest.mark.parametrize(
    "path", [*AGENTS, *ROOT.glob("bundle/skills/*/SKILL.md")], ids=lambda path: path.stem
)
def test_instructions_name_only_what_the_tools_offer(path):
    offers = [offer for tool in TOOLS for offer in tool.offers.values()]
    known = {"operation", "palace", "curator", *(tool.name for tool in TOOLS)}
    known |= {name for offer in offers for name in (offer.operation.name, *offer.arguments)}
    assert set(re.findall(r"`([a-z_-]+)`", path.read_text(encoding="utf-8"))) <= known


def test_a_missing_package_is_mentioned_only_when_a_session_begins(tmp_path):
    assert "pipx install" in json.loads(fire(tmp_path, "SessionStart"))["systemMessage"]
    assert fire(tmp_path, "SessionStart", "compact") == ""
    assert [event for event in HOOKS if fire(tmp_path, event)] == ["SessionStart"]


def test_the_plugin_stands_aside_only_while_an_install_works(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    hook = tmp_path / ".local" / "bin" / "stillroom-hook"
    hook.parent.mkdir(parents=True)
    hook.write_text("#!/bin/sh\nprintf ran\n")
    hook.chmod(0o755)
    assert fire(tmp_path, "Stop") == "ran"
    claude_code.INSTALLER.install()
    assert fire(tmp_path, "Stop") == ""

    link = tmp_path / ".claude" / ".stillroom-hook"
    link.unlink()
    link.symlink_to(tmp_path / "a removed installation")
    assert fire(tmp_path, "Stop") == "ran"
    claude_code.INSTALLER.install()
    (tmp_path / ".claude" / "settings.json").write_text("{}")
    assert fire(tmp_path, "Stop") == "ran"
