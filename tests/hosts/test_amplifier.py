"""The bundle in real Amplifier sessions: capture, briefing, reminders and the end of a session."""

import json
import os
import subprocess
import sys
import uuid

import psutil
import pytest

from stillroom_events.wire.fence import OPENING
from tests.hosts.amplifier import Amplifier, tool
from tests.hosts.claude_code import ClaudeCode
from tests.programs import require
from tests.rig import eventually, freeze, stored

DECISION = "We decided to store invoices in PostgreSQL instead of MongoDB, because refunds need transactions."
QUESTION = "Should we store invoices in MongoDB or PostgreSQL for refunds?"
BRIEFING, INTERJECT, CAPTURE, PROJECT_CONTEXT = (
    f"hooks-stillroom-{name}" for name in ("briefing", "interject", "capture", "project-context")
)
UNBRIEFED = {BRIEFING: {"token_budget": 0}}


def bash(command):
    return tool("bash", command=command)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A HOME whose worker an Amplifier session has started."""
    folder = tmp_path_factory.mktemp("home")
    first = Amplifier(folder, folder / "first")
    first.run("Hello.")
    first.settle()
    yield folder
    first.call("stop")


@pytest.fixture
def host(home):
    made = Amplifier(home, home / f"project-{uuid.uuid4().hex[:8]}")
    subprocess.run([require("git"), "init", "-q"], cwd=made.project, env=made.env, check=True)
    return made


def test_mounting_loads_every_module_and_touches_nothing(tmp_path):
    run = Amplifier(tmp_path / "home", tmp_path / "project").run()
    hooks = {name.split("-")[1] for name in run.handlers}
    assert hooks == {"briefing", "interject", "capture", "coordination"}
    assert run.schema["required"] == ["operation"]
    assert list(tmp_path.rglob("*")) == [tmp_path / "project"]


def test_the_worker_runs_in_the_hosts_environment(host):
    worker = psutil.Process(host.call("status")["worker"]["pid"])
    assert worker.cmdline()[0] == sys.executable
    assert worker.environ()["HOME"] == host.env["HOME"]


def test_a_session_is_filed_in_order_and_leaves_the_repository_clean(host):
    steps = [
        ["First the schema.", bash("echo pango''lin")],
        bash("echo axo''lotl >&2; exit 3"),
        "All in place.",
    ]
    run = host.run(DECISION, "Thank you.", steps=steps)
    assert host.stored(run) == [
        ("user", "message", DECISION),
        ("assistant", "message", "First the schema."),
        ("tool", "call", "bash echo pango''lin"),
        ("tool", "output", "pangolin\n"),
        ("tool", "call", "bash echo axo''lotl >&2; exit 3"),
        ("tool", "error", "Exit code 3\naxolotl"),
        ("assistant", "message", "All in place."),
        ("user", "message", "Thank you."),
        ("assistant", "message", "Done."),
    ]
    assert host.call("search", query="pangolin")["results"][0]["wing"] == host.project.name
    assert [path.name for path in host.project.iterdir()] == [".git"]
    assert host.stderr == ""


def test_words_said_again_are_filed_again_and_mining_the_transcript_adds_nothing(host):
    run = host.run("Run the tests.", "Run the tests.", steps=["All pass.", "All pass."])
    expected = [("user", "message", "Run the tests."), ("assistant", "message", "All pass.")] * 2
    assert host.stored(run) == expected
    transcript = host.project / run.session_id / "transcript.jsonl"
    transcript.parent.mkdir()
    transcript.write_text("".join(json.dumps(message) + "\n" for message in run.messages))
    assert host.call("mine", paths=[str(transcript)])["skipped"] == {"already_stored": 4}
    assert host.stored(run) == expected


def test_a_mentioned_file_is_not_the_users_words_and_the_briefing_names_the_tool(host):
    first = host.run(f'<context_file paths="@NOTES.md">\nNever use tabs.\n</context_file>\n\n{DECISION}')
    assert host.stored(first)[0] == ("user", "message", DECISION)
    briefing = host.run("Hello.").sent(0)
    assert "`palace` tool" in briefing and "`stillroom " not in briefing


def test_secrets_resumed_history_and_summaries_are_not_filed(host):
    history = [{"role": "user", "content": "An old dugong."}, {"role": "assistant", "content": "A dugong."}]
    run = host.run("Use <private>a dugong</private> here.", "/compact", "Go on.", history=history)
    texts = [text for _, _, text in host.stored(run)]
    assert "Go on." in texts
    assert not any("dugong" in text for text in texts)


def test_the_briefing_comes_once_and_again_after_compaction(host):
    host.run(DECISION)
    host.settle()
    run = host.run("Hello.", "Go on.", "/compact", "And now?")
    assert [run.sent(number).count(OPENING) for number in range(3)] == [1, 1, 1]
    assert all("PostgreSQL" in run.sent(number) for number in range(3))
    assert len(host.events(run, "briefing_assembled")) == 2


def test_a_prompt_brings_a_reminder_unless_the_settings_forbid_it(host):
    host.run(DECISION)
    host.settle()
    silencers = [{}, {"prompt_enabled": False}, {"cosine_threshold": 1}, {"emit_events": False}]
    plans = [{"prompts": [QUESTION], "config": {**UNBRIEFED, INTERJECT: config}} for config in silencers]
    for plan in plans:
        plan["without"] = [CAPTURE]
    runs = host.run_all(plans)
    assert ["need transactions" in run.sent(0) for run in runs] == [True, False, False, True]
    assert [len(host.events(run, "memory_surfaced")) for run in runs] == [1, 0, 0, 0]


def test_a_reminder_about_a_reply_is_opt_in_and_comes_with_the_next_prompt(host):
    host.run(DECISION)
    host.settle()
    plan = {"prompts": ["Hi.", "Go."], "steps": [QUESTION], "without": [CAPTURE]}
    off, on = host.run_all(
        [{**plan, "config": {**UNBRIEFED, INTERJECT: config}} for config in ({}, {"orc_enabled": True})]
    )
    assert ["need transactions" in text for text in (off.sent(1), on.sent(0), on.sent(1))] == [
        False,
        False,
        True,
    ]


def test_a_file_brings_a_reminder_after_its_result_and_for_one_request(host):
    (host.project / "ledger_export.py").write_text("rows = []\n")
    host.run("Never reorder the columns in ledger_export.py, because the bank reads them by position.")
    host.settle()
    run = host.run(
        "Go.", steps=[tool("read_file", file_path="ledger_export.py"), bash("true")], config=UNBRIEFED
    )
    assert ["by position" in run.sent(number) for number in range(3)] == [False, True, False]
    assert run.requests[1][-2]["role"] == "tool"
    assert ("tool", "read", "rows = []\n") in host.stored(run)


def test_an_error_brings_its_earlier_fix(host):
    check = bash("""test -e ready || { echo "Error: the wom""bat lock is held by pid $$" >&2; exit 1; }""")
    host.run("Go.", steps=[check, bash("touch ready"), check, bash("rm ready")])
    host.settle()
    run = host.run("Go.", steps=[check], config=UNBRIEFED)
    assert ["touch ready" in run.sent(number) for number in range(2)] == [False, True]


def test_children_are_attributed_to_the_first_session_and_not_briefed(host):
    host.run(DECISION)
    host.settle()
    agents = {
        "lead": [tool("delegate", agent="helper", instruction="Count them."), "The ocelots are counted."],
        "helper": [bash("echo quok''ka")],
        "palace:docent": ["You chose a tapir."],
    }
    steps = [tool("delegate", agent=agent, instruction="Look.") for agent in ("lead", "palace:docent")]
    run = host.run("Go.", steps=steps, agents=agents)
    helper, lead, _ = run.children
    assert ("tool", "output", "quokka\n") in host.stored(run, agent_id=helper["session_id"])
    assert ("assistant", "delegation", "Look.") in host.stored(run, agent_id=lead["session_id"])
    everything = str(host.stored(run))
    assert (everything.count("ocelots"), everything.count("tapir")) == (1, 0)
    assert OPENING not in str(run.children)


def test_ten_sessions_that_only_recall_file_no_recalled_text(host):
    host.run(DECISION)
    host.settle()
    search = tool("palace", operation="search", query="invoices")
    runs = host.run_all([{"prompts": ["Catch up."], "steps": [search]}] * 10)
    assert all(DECISION in run.tool_outputs[0] and "PostgreSQL" in run.sent(0) for run in runs)
    host.settle()
    texts = {text for _, _, text in stored(host.palace, wing=host.project.name)}
    assert texts == {DECISION, "Catch up.", "Done."}
    assert all(len(host.stored(run)) == 2 for run in runs)


def test_capture_only_files_and_adds_nothing(host):
    host.run(DECISION)
    host.settle()
    run = host.run(QUESTION, behavior="capture-only")
    assert (run.sent(0), run.schema) == (QUESTION, None)
    assert ("user", "message", QUESTION) in host.stored(run)


def test_an_excluded_project_is_not_filed(host):
    run = host.run(DECISION, steps=[bash("ls")], config={CAPTURE: {"exclude": [str(host.project)]}})
    assert host.stored(run) == []


def test_coordination_files_are_scaffolded_updated_and_read_once(host):
    host.run(DECISION, behavior="coordination", steps=["The ledger now balances after each refund."])
    folder = host.project / "project-context"
    eventually(lambda: "ledger now balances" in (folder / "HANDOFF.md").read_text())
    assert "PostgreSQL" not in (folder / "HANDOFF.md").read_text()
    (folder / "GLOSSARY.md").write_text("A bilby is an unpaid invoice.\n")
    runs = host.run_all([{"prompts": ["Hi."]}, {"prompts": ["Hi."], "without": [BRIEFING]}])
    assert [run.sent(0).count("bilby") for run in runs] == [1, 1]


def test_the_curator_is_delegated_to_only_on_request_and_where_the_host_can(host):
    plan = {
        "prompts": [DECISION],
        "agents": {"palace:curator": [tool("palace", operation="curator-list")]},
    }
    opted = {**plan, "config": {PROJECT_CONTEXT: {"curator_delegated": True}}}
    able, unable, unasked = host.run_all([opted, {**opted, "spawn": False}, plan])
    [curator] = able.children
    assert able.session_id in curator["requests"][1][-1]["content"]
    assert [role for role, _, _ in host.stored(able)] == ["user", "assistant"]
    assert unable.children == unasked.children == []
    assert [len(host.events(run, "curator_delegated")) for run in (able, unable, unasked)] == [1, 0, 0]


def test_an_injection_over_the_hosts_limit_does_not_fail_the_turn(host):
    host.run(DECISION)
    host.settle()
    run = host.run("Hello.", session={"injection_size_limit": 50})
    assert run.sent(0) == "Hello."
    assert host.events(run, "briefing_skipped")[-1]["data"]["reason"] == "injection_size_limit"


def test_a_broken_configuration_is_reported_and_harms_no_session(tmp_path):
    host = Amplifier(tmp_path, tmp_path / "project")
    host.palace.mkdir()
    (host.palace / "config.toml").write_text("not toml [")
    run = host.run("Hello.", steps=[bash("echo fine")])
    assert "fine" in run.tool_outputs[0]
    assert "config.toml" in host.events(run, "capture_failed")[0]["data"]["detail"]


def test_a_frozen_worker_fails_no_turn_and_loses_nothing(host):
    worker = freeze(host.call("status")["worker"]["pid"])
    # The hooks keep their real deadlines, and the worker its pulse, or a slow run would have it replaced.
    del host.env["PYTHONPATH"]
    os.utime(host.palace / "run" / "worker.lock")
    try:
        run = host.run(DECISION)
    finally:
        worker.resume()
    assert host.events(run, "briefing_skipped")[0]["data"]["reason"] == "mempalace_unavailable"
    assert ("user", "message", DECISION) in host.stored(run)


def test_a_decision_in_either_host_reaches_the_other(tmp_path):
    claude = ClaudeCode(tmp_path)
    amplifier = Amplifier(claude.home, claude.project)
    claude.stillroom("install", "claude-code")
    try:
        claude.prompt(DECISION)
        claude.settle()
        run = amplifier.run("We decided to send receipts with Postmark instead of SendGrid.")
        assert "PostgreSQL" in run.sent(0)
        amplifier.settle()
        assert "Postmark" in claude.prompt("Hello.").context
    finally:
        claude.stillroom("stop")
