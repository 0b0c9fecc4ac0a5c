"""`install claude-code` and `uninstall claude-code` edit only what is theirs."""

import codecs
import json
import os
import shlex
import stat
import subprocess

import pytest

from stillroom.hosts import claude_code, installed_command
from stillroom_events.errors import StillroomError
from tests.acceptance.installation import Installation, build_wheel
from tests.rig import UNHURRIED

EVENTS = {
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStop",
    "Stop",
    "PreCompact",
    "SessionEnd",
}
FILES = [
    "agents/stillroom-archivist.md",
    "agents/stillroom-curator.md",
    "agents/stillroom-docent.md",
    "skills/stillroom/SKILL.md",
    "skills/verify-docs/SKILL.md",
]


def hook(command):
    return {"type": "command", "command": command}


THEIRS = {
    "env": {"GREETING": "Độ ★ 支付"},
    "hooks": {
        "PostToolUse": [{"matcher": "Edit", "hooks": [hook("ruff format")]}],
        "Notification": [{"hooks": [{"type": "prompt", "prompt": "Is it urgent?"}, hook("echo it's")]}],
        "Stop": [{"hooks": []}, {"hooks": [hook("stillroom-hook claude-code | tee log")]}],
    },
    "model": "opus",
}


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    monkeypatch.delenv("STILLROOM_HOME", raising=False)
    (tmp_path / ".claude").mkdir()
    return tmp_path / ".claude" / "settings.json"


def commands(settings, event):
    groups = json.loads(settings.read_bytes())["hooks"][event]
    return [entry["command"] for group in groups for entry in group["hooks"]]


def our_command():
    return shlex.join([str(installed_command("stillroom-hook")), "claude-code"])


def test_a_first_install_wires_every_event(settings):
    settings.parent.rmdir()
    result = claude_code.INSTALLER.install()
    assert result == {
        "host": "claude-code",
        "settings_file": str(settings),
        "changed": True,
        "warnings": [],
        "step": None,
    }
    group = {"hooks": [{**hook(our_command()), "timeout": 10}]}
    assert json.loads(settings.read_bytes()) == {"hooks": {event: [group] for event in EVENTS}}


def test_installing_again_changes_nothing(settings):
    claude_code.INSTALLER.install()
    edited = json.loads(settings.read_bytes())
    edited["hooks"]["Stop"].append({"hooks": [hook("say done")]})
    settings.write_text(json.dumps(edited))
    assert claude_code.INSTALLER.install()["changed"] is False
    assert settings.read_text() == json.dumps(edited)


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8], ids=["plain", "bom"])
@pytest.mark.parametrize(
    ("indent", "newline", "ending"), [(2, "\n", "\n"), (4, "\r\n", "\r\n"), ("\t", "\n", "")]
)
def test_uninstall_restores_the_file_byte_for_byte(settings, mark, indent, newline, ending):
    text = json.dumps(THEIRS, indent=indent, ensure_ascii=False).replace("\n", newline) + ending
    settings.write_bytes(mark + text.encode())
    claude_code.INSTALLER.install()
    assert commands(settings, "PostToolUse") == ["ruff format", our_command()]
    assert claude_code.INSTALLER.uninstall()["changed"] is True
    assert settings.read_bytes() == mark + text.encode()
    assert os.listdir(settings.parent) == ["settings.json"]


def test_a_lone_surrogate_survives(settings):
    settings.write_text(r'{"statusLine": "\ud83d"}')
    claude_code.INSTALLER.install()
    assert json.loads(settings.read_text(encoding="utf-8"))["statusLine"] == "\ud83d"


@pytest.mark.parametrize("content", [b"", b" \r\n", codecs.BOM_UTF8, b"{}"])
def test_an_empty_file_holds_no_settings(settings, content):
    settings.write_bytes(content)
    claude_code.INSTALLER.install()
    assert commands(settings, "Stop") == [our_command()]
    claude_code.INSTALLER.uninstall()
    assert json.loads(settings.read_bytes()) == {}


def test_uninstall_without_an_install_writes_nothing(settings):
    assert claude_code.INSTALLER.uninstall()["changed"] is False
    assert not settings.exists()


@pytest.mark.parametrize(
    ("action", "left"),
    [(claude_code.INSTALLER.install, [our_command()]), (claude_code.INSTALLER.uninstall, [])],
)
def test_an_earlier_installation_goes_and_the_hooks_beside_it_stay(settings, action, left):
    old = hook("STILLROOM_HOME='/old home' '/old place/bin/stillroom-hook' claude-code")
    hooks = {"Stop": [{"matcher": "", "hooks": [old, hook("say done")]}], "Notification": [{"hooks": [old]}]}
    settings.write_text(json.dumps({"hooks": hooks}))
    action()
    assert commands(settings, "Stop") == ["say done", *left]
    assert "Notification" not in json.loads(settings.read_bytes())["hooks"]


@pytest.mark.parametrize("action", [claude_code.INSTALLER.install, claude_code.INSTALLER.uninstall])
@pytest.mark.parametrize(
    "content", [b'{"model": "opus",}', b"\xff\xfe{", b"[]", b'{"hooks": []}', b'{"hooks": {"Stop": "x"}}']
)
def test_a_broken_file_is_named_and_left_untouched(settings, action, content):
    settings.write_bytes(content)
    with pytest.raises(StillroomError, match=r"settings\.json .* left untouched"):
        action()
    assert settings.read_bytes() == content


def test_a_linked_file_keeps_its_link_and_mode(settings, tmp_path):
    target = tmp_path / "dotfiles.json"
    target.write_text("{}")
    target.chmod(0o640)
    settings.symlink_to(target)
    claude_code.INSTALLER.install()
    assert settings.is_symlink()
    assert commands(target, "Stop") == [our_command()]
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_claude_config_dir_is_honoured(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    claude_code.INSTALLER.install()
    assert commands(tmp_path / "work" / "settings.json", "Stop") == [our_command()]
    assert not settings.exists()


def test_the_users_servers_and_agents_outlast_install_and_uninstall(settings, tmp_path):
    state, theirs = tmp_path / ".claude.json", '{\n  "mcpServers": {\n    "docs": {}\n  },\n  "tips": 3\n}\n'
    state.write_text(theirs)
    agents = settings.parent / "agents"
    agents.mkdir()
    (agents / "stillroom-docent.md").write_text("My own docent.")
    [warning] = claude_code.INSTALLER.install()["warnings"]
    assert "stillroom-docent.md is yours" in warning
    assert set(json.loads(state.read_bytes())["mcpServers"]) == {"docs", "stillroom"}
    assert "\nname: stillroom-curator\n" in (agents / "stillroom-curator.md").read_text()
    claude_code.INSTALLER.uninstall()
    assert state.read_text() == theirs
    assert [path.read_text() for path in settings.parent.rglob("*.md")] == ["My own docent."]


def test_a_server_of_the_users_with_our_name_is_kept(settings, tmp_path):
    state, theirs = tmp_path / ".claude.json", '{"mcpServers": {"stillroom": {"command": "ssh"}}}'
    state.write_text(theirs)
    assert "server of yours" in claude_code.INSTALLER.install()["warnings"][0]
    claude_code.INSTALLER.uninstall()
    assert state.read_text() == theirs


def test_a_broken_server_list_stops_the_install_before_it_writes(settings, tmp_path):
    (tmp_path / ".claude.json").write_text('{"mcpServers": []}')
    with pytest.raises(StillroomError, match="left untouched"):
        claude_code.INSTALLER.install()
    assert os.listdir(settings.parent) == []


def test_disabled_hooks_are_announced(settings):
    settings.write_text('{"disableAllHooks": true}')
    [warning] = claude_code.INSTALLER.install()["warnings"]
    assert "disableAllHooks" in warning


def test_hooks_run_from_a_path_with_a_space_and_use_the_home_chosen_at_install(settings, tmp_path):
    installation = Installation(tmp_path / "my tools", build_wheel(tmp_path))
    palace = tmp_path / "the user's $palace"
    host_env = {"HOME": str(tmp_path), "PATH": os.defpath, "HF_HUB_OFFLINE": "1", **UNHURRIED}
    chosen = {**host_env, "STILLROOM_HOME": str(palace)}
    project = tmp_path / "project"
    project.mkdir()
    try:
        installation.stillroom("install", "claude-code", env=chosen, cwd=project)
        installation.stillroom("remember", "We decided to ship on Tuesdays.", env=chosen, cwd=project)
        [command] = commands(settings, "SessionStart")
        payload = {
            "hook_event_name": "SessionStart",
            "session_id": "s",
            "cwd": str(project),
            "source": "startup",
        }
        done = subprocess.run(
            command, shell=True, env=host_env, input=json.dumps(payload), capture_output=True, text=True
        )
    finally:
        installation.stillroom("stop", env=chosen, cwd=project)
    assert "my tools" in command
    server = json.loads((tmp_path / ".claude.json").read_bytes())["mcpServers"]["stillroom"]
    assert "my tools" in server["command"] and server["env"] == {"STILLROOM_HOME": str(palace)}
    assert sorted(str(path.relative_to(settings.parent)) for path in settings.parent.rglob("*.md")) == FILES
    assert "ship on Tuesdays" in done.stdout, done.stderr
    assert not (tmp_path / ".stillroom").exists()
