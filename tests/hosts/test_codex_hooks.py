"""Codex's recorded payloads, and its settings."""

import json
import tomllib
from pathlib import Path

import pytest

from stillroom.hosts.codex import INSTALLER
from stillroom_events.errors import StillroomError
from stillroom_events.wire.fence import OPENING
from stillroom_hooks.hosts.codex import HOST

SAMPLES = Path(__file__).parents[1] / "samples" / "codex"
RESUME, COMMAND, PATCH, PROMPT, CHILD_PROMPT, STOP = map(
    json.loads, (SAMPLES / "payloads.jsonl").read_text().splitlines()
)


def read(payload, **changes):
    return HOST.read(payload["hook_event_name"], {**payload, **changes})


def test_a_commands_exit_code_is_taken_from_the_transcript():
    transcript = str(SAMPLES / "scripts.jsonl")
    use = read(COMMAND, transcript_path=transcript).happening
    assert use.failed and use.text == "Exit code 2\nerror: from-code-mode\n"
    assert not read(COMMAND, transcript_path=transcript, tool_use_id="exec-1").happening.failed


def test_a_patch_is_known_by_its_file():
    assert read(PATCH).happening.input["file_path"] == "a.txt"


def test_nothing_is_recalled_for_a_stop_or_for_a_subagent():
    assert not read(STOP).heard and read(CHILD_PROMPT).agent_id
    assert read(PROMPT).heard and not read(PROMPT).agent_id


def test_only_a_session_without_a_transcript_is_filed_from_its_payloads():
    assert read(PROMPT).left_to_transcript and not read(PROMPT, transcript_path=None).left_to_transcript


@pytest.mark.parametrize("source", ["resume", "compact"])
def test_a_session_is_briefed_again_only_if_it_holds_no_briefing(tmp_path, source):
    briefing = json.dumps({"text": OPENING, "content_item_kinds": ["hooks.additional_context"]})
    for rows, heard in (([], True), ([briefing], False), ([briefing, '{"type":"compacted"}'], True)):
        (path := tmp_path / "rollout.jsonl").write_text("\n".join(["{}", *rows]))
        assert read(RESUME, source=source, transcript_path=str(path)).heard is heard


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    return tmp_path / "config.toml"


@pytest.mark.parametrize(
    "own",
    [
        "",
        '# Mine\r\nmodel = "o9"  # fast\r\n',
        '[mcp_servers.docs]\ncommand = "docs"\n\n[tui]\nx = 1\n\n[mcp_servers.web]\ncommand = "web"\n',
        'mcp_servers = { docs = { command = "docs" } }\n',
        'mcp_servers.docs.command = "docs"\nmodel = "o9"\n',
        '\ufeffmodel = "o9"',
    ],
)
def test_installing_and_uninstalling_keep_the_users_settings(config, own, tmp_path):
    config.write_bytes(own.encode())
    report = INSTALLER.install()
    assert report["changed"] and "trust" in report["step"] and not INSTALLER.hooks.wiring().missing
    settings, before = tomllib.loads(config.read_text("utf-8-sig")), tomllib.loads(own.lstrip("\ufeff"))
    server = settings["mcp_servers"].pop("stillroom")
    assert (server["args"], server["env"]) == (["mcp"], {"STILLROOM_HOME": str(tmp_path / "unused-home")})
    assert settings == {"mcp_servers": {}, **before}
    assert not INSTALLER.install()["changed"]
    assert INSTALLER.uninstall()["changed"] and not INSTALLER.hooks.wiring().is_wired
    assert config.read_bytes().split() == own.encode().split()


def test_a_server_of_the_users_own_is_kept(config):
    config.write_text(own := '[mcp_servers.stillroom]\ncommand = "wrapper"\n')
    assert "of yours" in INSTALLER.install()["warnings"][0]
    INSTALLER.uninstall()
    assert config.read_text() == own


def test_broken_settings_stop_the_install_before_any_change(config):
    config.write_text("model = ")
    with pytest.raises(StillroomError, match="not valid TOML"):
        INSTALLER.install()
    assert not config.with_name("hooks.json").exists()


def test_hooks_that_are_switched_off_are_reported(config):
    config.write_text("[features]\nhooks = false\n")
    assert f"features.hooks = false is set in {config}" in INSTALLER.install()["warnings"][0]
