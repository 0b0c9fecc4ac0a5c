"""The repository as a plugin of the real Claude Code, alone, beside an install, and without its package."""

import json
import shlex
import shutil

import pytest

from stillroom.hosts import installed_command
from tests.hosts.claude_code import CHECKOUT, ClaudeCode
from tests.rig import stored

DECISION = "We decided to store invoices in PostgreSQL instead of MongoDB, because refunds need transactions."
NOTE = "The ocelot export goes to the Leeds bucket."
PLUGIN, INSTALLED = "mcp__plugin_stillroom_stillroom__", "mcp__stillroom__"


@pytest.fixture
def plugin(tmp_path):
    """What a clone holds of the plugin, at a path with a space."""
    for folder in (".claude-plugin", "bundle", "hooks"):
        shutil.copytree(
            CHECKOUT / folder, tmp_path / "a clone" / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    return tmp_path / "a clone"


@pytest.fixture
def host(tmp_path):
    host = ClaudeCode(tmp_path / "user")
    yield host
    host.stillroom("stop")


def add_package(host):
    (host.home / ".local" / "bin").mkdir(parents=True)
    for name in ("stillroom", "stillroom-hook"):
        (host.home / ".local" / "bin" / name).symlink_to(installed_command(name))


def use(tool, **arguments):
    return {"tool": tool, "input": arguments}


def delegate(agent, background=False):
    task = {"description": "Curate", "prompt": "Go. @@curate"}
    return use("Agent", **task, subagent_type=agent, run_in_background=background)


def await_filing():
    """The curator is asked for only once the dialogue is filed, which a hook waits for just briefly."""
    return use("Bash", command=shlex.join([str(installed_command("stillroom")), "drain"]), description="Wait")


def results(run):
    """Every tool result that reached the model. None may be an error."""
    messages = [message for request in run.requests for message in request["messages"]]
    blocks = [
        block for message in messages if isinstance(message["content"], list) for block in message["content"]
    ]
    found = [block for block in blocks if block["type"] == "tool_result"]
    assert not [block for block in found if block.get("is_error")]
    return json.dumps(found)


def test_the_plugin_installs_serves_its_tools_and_delegates_to_the_curator(host, plugin):
    add_package(host)
    for manifest in ("plugin.json", "marketplace.json"):
        host.manage("plugin", "validate", "--strict", plugin / ".claude-plugin" / manifest)
    host.manage("plugin", "marketplace", "add", plugin)
    host.manage("plugin", "install", "stillroom@stillroom")
    host.stillroom("remember", NOTE)
    host.env["STILLROOM_CURATOR_DELEGATED"] = "true"
    session = "3ae1d960-a398-440a-a4d0-70271e1edd11"
    script = {
        "work": [
            use("Skill", skill="stillroom:stillroom"),
            use(f"{PLUGIN}search", query="ocelot"),
            await_filing(),
            "That is noted.",
            delegate("stillroom:curator"),
            "It is curated.",
        ],
        "curate": [
            use(f"{PLUGIN}browse", operation="curator-fetch", session=session),
            use(f"{PLUGIN}record", operation="fact-set", key="invoice store", value="PostgreSQL"),
            use(f"{PLUGIN}curate", operation="curator-clear", session=session),
            f"One decision is filed: {DECISION}",
        ],
    }
    run = host.prompt(f"{DECISION} @@work", "--session-id", session, script=script)

    assert NOTE in run.context, "the briefing"
    assert NOTE in results(run) and DECISION in results(run)
    assert "记一下、记住" in json.dumps(run.requests, ensure_ascii=False), "the skill"
    assert all(f"stillroom:{name}" in json.dumps(run.requests[0]) for name in ("archivist", "docent"))
    assert any("You are the curator" in json.dumps(request["system"]) for request in run.requests)
    assert "Start the `stillroom:curator` subagent" in json.dumps(run.requests[-1])
    host.settle()
    assert len(host.stillroom("events", "--event", "curator_delegated")["events"]) == 1
    assert host.stillroom("fact-get", "invoice store")["value"] == "PostgreSQL"
    assert host.stillroom("curator-list")["sessions"] == []
    host.stillroom("mine", host.home / ".claude" / "projects")
    texts = [text for *_, text in stored(host.home / ".stillroom")]
    assert [sum(word in text for text in texts) for word in ("Leeds", "refunds", "switched on")] == [1, 1, 0]
    assert host.git("status", "--porcelain", "--ignored") == ""


def test_an_install_gives_the_same_and_with_the_plugin_nothing_fires_twice(host, plugin):
    add_package(host)
    host.stillroom("install", "claude-code")
    host.stillroom("remember", NOTE)
    host.env["STILLROOM_CURATOR_DELEGATED"] = "true"
    # This curator clears nothing, and its end in the background brings one more turn: a loop would show.
    script = {
        "work": [
            use("Skill", skill="stillroom"),
            await_filing(),
            "That is noted.",
            delegate("stillroom-curator", True),
        ],
        "curate": [use(f"{INSTALLED}search", query="ocelot"), "Nothing to file."],
    }
    run = host.prompt(f"{DECISION} @@work", "--plugin-dir", str(plugin), script=script)

    assert run.context.count(NOTE) == 1
    assert NOTE in results(run)
    assert "Start the `stillroom-curator` subagent" in json.dumps(run.requests)
    host.settle()
    events = host.stillroom("events", "--session", run.session_id, "--limit", "1000")["events"]
    names = [event["event"] for event in events]
    assert names.count("briefing_assembled") == names.count("curator_delegated") == 1
    assert "Nothing to file." in json.dumps(run.requests[-1]), "the curator's report came back"
    host.stillroom("mine", host.home / ".claude" / "projects")
    assert not [
        text for *_, text in stored(host.home / ".stillroom") if "to file" in text or "@@curate" in text
    ]


def test_without_its_package_the_plugin_says_so_once_and_blocks_nothing(host, plugin):
    script = {"work": [use("Bash", command="echo pango''lin", description="Check"), "Done."]}
    run = host.prompt("Check it. @@work", "--plugin-dir", str(plugin), script=script)
    assert "pangolin" in results(run)
    assert json.dumps(run.requests[-1]["messages"]).count("pipx install") == 1
    assert not (host.home / ".stillroom").exists()


def test_the_first_session_after_the_package_is_installed_has_the_tools(host, plugin):
    host.prompt("Hello.", "--plugin-dir", str(plugin))
    add_package(host)
    host.stillroom("remember", NOTE)
    script = {"work": [use(f"{PLUGIN}search", query="ocelot"), "Done."]}
    assert NOTE in results(host.prompt("Look. @@work", "--plugin-dir", str(plugin), script=script))
