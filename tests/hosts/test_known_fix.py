"""With the real Claude Code: an error that one session fixed brings the fix into the next."""

import json

from tests.hosts.claude_code import ClaudeCode

# The message is joined from halves, so that only the failure's output holds it.
CHECK = """test -e ready || { echo "Error: the wom""bat lock is held by pid $$" >&2; exit 1; }"""
FIX = "touch ready"


def bash(command):
    return {"tool": "Bash", "input": {"command": command, "description": "Run a check"}}


def test_a_fix_reaches_the_model_when_the_error_recurs(tmp_path):
    host = ClaudeCode(tmp_path)
    host.stillroom("install", "claude-code")
    host.env["STILLROOM_BRIEFING_TOKENS"] = "0"
    try:
        host.prompt(
            "Go. @@work", script={"work": [bash(CHECK), bash(FIX), bash(CHECK), bash("rm ready"), "Done."]}
        )
        host.settle()
        again = host.prompt("Go. @@work", script={"work": [bash(CHECK), "It failed."]})
    finally:
        host.stillroom("stop")
    assert FIX not in again.context
    assert FIX in json.dumps(again.requests[-1]["messages"])
