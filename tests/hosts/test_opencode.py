"""With the real OpenCode, in both its versions."""

import pytest

from tests.hosts.opencode import Host
from tests.rig import stored

DECISION = "We decided to store invoices in PostgreSQL instead of MongoDB, because refunds need transactions."
# The shell joins each output's word from halves, so that the word is in the output and not in the command.
CHECK = """test -e ready || { echo "Error: the wom""bat lock is held by pid $$" >&2; exit 3; }"""
FIX = "touch ready"
ERRAND = {"description": "Check", "prompt": "Check the migrations. @@script"}
# A subagent, a tool that throws, and a search over MCP.
TOOLS = {
    1: (
        {"tool": "task", "input": {**ERRAND, "subagent_type": "general"}},
        {"tool": "read", "input": {"filePath": "absent.txt"}},
        {"tool": "stillroom_search", "input": {"query": "narwhal"}},
    ),
    2: (
        {"tool": "subagent", "input": {**ERRAND, "agent": "general"}},
        {"tool": "read", "input": {"path": "absent.txt"}},
        {"tool": "execute", "input": {"code": 'return await tools.stillroom.search({query: "narwhal"})'}},
    ),
}


@pytest.mark.parametrize("version", [1, 2])
def test_a_session_is_stored_once_and_helps_the_next(rig, version):
    host = Host(rig.unhurried(), version)
    (host.folder / "opencode.jsonc").write_text('{\n  // Mine.\n  "share": "disabled",\n}\n')
    host.install()
    rig.cli("status")
    shell, (delegate, read, search) = host.shell, TOOLS[version]
    script = [["The marmoset check comes first.", shell(CHECK)], shell(FIX), shell(CHECK), shell("rm ready")]
    script += [read, delegate, shell("echo quok''ka"), "All in order.", "The narwhal tables are in place."]
    host.run(DECISION, script)
    rig.cli("drain", "--timeout", 120)

    entries = stored(rig.home)
    kinds = {
        word: [(role, kind) for role, kind, text in entries if word in text]
        for word in (
            "refunds",
            "marmoset",
            "Exit code 3\nError: the wombat",
            "not found",
            "quokka",
            "narwhal",
        )
    }
    assert list(kinds.values()) == [
        [("user", "message")],
        [("assistant", "message")],
        [("tool", "error")],
        [("tool", "error")],
        [("tool", "output")],
        [("assistant", "message")],
    ]
    assert [role for role, _, _ in entries].count("user") == 1
    assert [text for _, _, text in entries if "All in order." in text] == ["All in order."]
    assert rig.cli("search", "refunds")["results"][0]["headless"] == (version == 1)

    # A script is quicker than a model, and could call the MCP server before the host has connected it.
    script = [shell(CHECK), shell("sleep 5"), search, "It failed."]
    first, after_failure, _, after_search = host.run("Go on.", script)
    assert "PostgreSQL" in first
    assert first.count("</stillroom-memory>") + 1 == after_failure.count("</stillroom-memory>")
    assert after_failure.count(FIX) > first.count(FIX)
    assert after_search.count("narwhal tables") > after_failure.count("narwhal tables")

    rig.env["STILLROOM_BRIEFING_TOKENS"] = "0"
    # What a headless run was told is no reminder.
    rig.cli(
        "remember",
        "We decided to send receipts with Postmark instead of Mailgun, because bounces need webhooks.",
    )
    rig.cli("drain", "--timeout", 120)
    (reminded,) = host.run("Should we send receipts with Mailgun instead of Postmark?")
    assert "bounces need webhooks" in reminded

    rig.cli("drain", "--timeout", 120)
    entries = stored(rig.home)
    mined = rig.cli("mine", host.database)
    assert mined["records"] and stored(rig.home) == entries
    texts = "\n".join(text for _, _, text in entries)
    assert [texts.count(words) for words in ("refunds", "narwhal", FIX, "stillroom-memory")] == [1, 1, 1, 0]
