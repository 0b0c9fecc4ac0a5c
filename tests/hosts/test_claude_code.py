"""The main job, with the real Claude Code: one session is captured and the next is briefed."""

import json

import pytest

from tests.hosts.claude_code import ClaudeCode
from tests.hosts.scripted_api import COMPACTION_SUMMARY

DECISION = "We decided to store invoices in PostgreSQL instead of MongoDB, because refunds need transactions."


def bash(command):
    return {"tool": "Bash", "input": {"command": command, "description": "Run a check"}}


# The shell joins each output's word from halves, so that the word is in the output and not in the command.
SCRIPT = {
    "work": [
        ["I will look at the marmoset schema first.", bash("echo pango''lin # capybara")],
        bash("echo axo''lotl >&2; exit 3 # wombat"),
        {
            "tool": "Agent",
            "input": {
                "description": "Check the migrations",
                "subagent_type": "general-purpose",
                "prompt": "Check the migrations. @@delegate",
                "run_in_background": False,
            },
        },
        "The narwhal tables are in place.",
    ],
    "delegate": [bash("echo quok''ka # tapir"), "The ocelot migrations are in order."],
}
WORDS = {
    "the prompt": "refunds",
    "text before a tool call": "marmoset",
    "a passing command": "capybara",
    "its output": "pangolin",
    "a failing command": "wombat",
    "its error": "axolotl",
    "a subagent's command": "tapir",
    "the subagent's output": "quokka",
    "the subagent's report": "ocelot",
    "the final answer": "narwhal",
}


@pytest.fixture
def host(tmp_path):
    host = ClaudeCode(tmp_path)
    host.stillroom("install", "claude-code")
    yield host
    host.stillroom("stop")


def holders(host, word):
    results = host.stillroom("search", word, "--all", "--limit", "50")["results"]
    return [result for result in results if word in result["text"]]


def test_a_session_is_stored_once_and_briefs_the_next(host):
    first = host.prompt(f"{DECISION} @@work", script=SCRIPT)
    status = host.settle()

    assert (status["queue"]["backend"], status["queue"]["dead"]) == ("redis", 0)
    found = {what: holders(host, word) for what, word in WORDS.items()}
    assert {what: len(drawers) for what, drawers in found.items()} == dict.fromkeys(WORDS, 1)
    assert {drawers[0]["session_id"] for drawers in found.values()} == {first.session_id}
    assert found["the prompt"][0]["role"] == "user"
    assert found["the subagent's report"][0]["text"] == SCRIPT["delegate"][-1]

    host.stillroom("mine", host.home / ".claude" / "projects")
    assert host.settle()["drawers"] == status["drawers"]

    second = host.prompt("Where were we?")
    assert second.session_id != first.session_id
    assert DECISION in second.context

    host.settle()
    assert len(holders(host, "refunds")) == 1, "the briefing was filed as a new memory"
    assert host.git("status", "--porcelain", "--ignored") == ""


def test_a_background_subagents_report_is_stored_once_as_it_was_written(host):
    report = 'The ocelot check holds:\n  a < b && c > "d", see /x?a=1&copy=2 and &amp; in <result>.'
    launch = {"description": "Check", "subagent_type": "general-purpose", "prompt": "Check it. @@delegate"}
    script = {"work": [{"tool": "Agent", "input": launch}, bash("sleep 2"), "Started."], "delegate": [report]}
    host.prompt("Have it checked. @@work", script=script)
    host.settle()
    transcripts = host.home / ".claude" / "projects"
    assert any("<result>The ocelot" in path.read_text() for path in transcripts.glob("*/*.jsonl"))
    host.stillroom("mine", transcripts)
    assert [drawer["text"] for drawer in holders(host, "ocelot")] == [report]


def test_a_briefing_arrives_on_resume_fork_and_compaction(host):
    # This session begins before the decision, so only a later briefing can bring the decision into it.
    early = host.prompt("Have a look around.")
    host.prompt(DECISION)
    host.settle()

    forked = host.prompt("Try another way.", "--resume", early.session_id, "--fork-session")
    assert forked.session_id != early.session_id
    assert DECISION in forked.context

    resumed = host.prompt("Carry on.", "--resume", early.session_id)
    assert DECISION in resumed.context

    # Each run below also resumes. Narrow the hook, so that only compaction can be what briefs.
    settings = json.loads(host.settings_file.read_bytes())
    settings["hooks"]["SessionStart"][0]["matcher"] = "compact"
    host.settings_file.write_text(json.dumps(settings))
    host.prompt("/compact", "--resume", early.session_id)
    compacted = host.prompt("And now?", "--resume", early.session_id)
    _, summary, after_summary = compacted.context.partition(COMPACTION_SUMMARY)
    assert summary
    assert DECISION in after_summary

    host.stillroom("mine", host.home / ".claude" / "projects")
    assert len(holders(host, "look around")) == 1, "the fork's copy of the history was filed again"
    assert not [found for found in holders(host, "condensed") if found["role"] == "user"]


def test_reminders_for_a_prompt_and_a_command_reach_the_model(host):
    fact, rule = (
        "The ocelot_export job writes to the Leeds bucket.",
        "Never run git gc here, because it hangs.",
    )
    host.env["STILLROOM_BRIEFING_TOKENS"] = "0"
    for note in (fact, rule):
        host.stillroom("remember", note)
    run = host.prompt(
        "Which bucket does the ocelot_export job write to? @@work", script={"work": [bash("git gc"), "Done."]}
    )
    assert fact in run.context and rule not in run.context
    assert rule in json.dumps(run.requests[-1]["messages"])
    host.settle()
    host.stillroom("mine", host.home / ".claude" / "projects")
    assert len(holders(host, "Leeds")) == len(holders(host, "hangs")) == 1, "a reminder was filed again"
