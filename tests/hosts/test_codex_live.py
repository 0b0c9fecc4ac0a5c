"""With the real Codex: what one session decided and fixed reaches the next, whichever way it calls tools."""

import json

from tests.hosts.codex import SCRIPTING_MODEL, Host
from tests.rig import stored

DECISION = "We decided to keep invoices in Postgres because the ledger needs transactions."
# The message is joined from halves, so that only the failure's output holds it.
CHECK = """test -e ready || { echo "Error: the wom""bat lock is held by pid $$" >&2; exit 1; }"""
FIX = "touch ready"


def shell(command):
    return {"tool": "exec_command", "input": {"cmd": command}}


def test_a_decision_and_a_fix_reach_the_next_session_and_are_stored_once(rig):
    host = Host(rig.without_model().unhurried())
    host.install()
    host.run(DECISION, [*map(shell, (CHECK, FIX, CHECK, "rm ready")), "Noted."])
    rig.cli("drain", "--timeout", 120)
    script = f"text((await tools.exec_command({json.dumps({'cmd': CHECK})})).output)"
    first, last = host.run("Go on.", [{"tool": "exec", "input": script}, "It failed."], model=SCRIPTING_MODEL)
    assert first.count("keep invoices in Postgres") == 1
    assert last.count(FIX) > first.count(FIX)

    rig.cli("drain", "--timeout", 120)
    live = stored(rig.home)
    assert [text for role, _, text in live if role == "user"] == [DECISION, "Go on."]
    assert [text[:11] for _, kind, text in live if kind == "error"] == ["Exit code 1"] * 2
    assert [text for _, kind, text in live if kind == "call"].count(f"exec_command {CHECK}") == 3
    assert not any("tools.exec_command" in text or "stillroom-memory" in text for *_, text in live)
    archive = (host.folder / "sessions").rename(host.folder / "archived_sessions")
    rig.cli("mine", archive)
    assert stored(rig.home) == live


def test_the_doctor_notices_hooks_that_the_user_has_not_trusted(rig):
    host = Host(rig.without_model())
    host.install()
    host.run("Hello.", trusted=False)
    report = rig.run("stillroom", "doctor", env=host.env).stdout.decode()
    assert "Codex has been used without running the hooks" in report and "trust the hooks" in report
