"""The marks, with the real Claude Code."""

import json

from tests.hosts.claude_code import ClaudeCode


def test_a_headless_run_that_goes_back_a_turn_is_marked_with_its_branch(tmp_path):
    host = ClaudeCode(tmp_path)
    host.git("checkout", "-b", "spike")
    host.stillroom("install", "claude-code")
    try:
        session = host.prompt("Feed the marmoset.").session_id
        (transcript,) = host.home.glob(f".claude/projects/*/{session}.jsonl")
        rows = map(json.loads, transcript.read_text().splitlines())
        reply = [row["uuid"] for row in rows if row["type"] == "assistant"][-1]
        host.prompt("Feed the pangolin.", "--resume", session)
        host.prompt("Feed the axolotl.", "--resume", session, "--resume-session-at", reply)
        host.settle()
        hits = host.stillroom("search", "feed", "--role", "user")["results"]
    finally:
        host.stillroom("stop")
    assert sorted((hit["text"], hit["branch"], hit["headless"], hit["rewound"]) for hit in hits) == [
        ("Feed the axolotl.", "spike", True, False),
        ("Feed the marmoset.", "spike", True, False),
        ("Feed the pangolin.", "spike", True, True),
    ]
    assert hits[-1]["rewound"]
