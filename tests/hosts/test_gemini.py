"""With the real Gemini CLI: one session is stored once and helps the next, and none is ever blocked."""

import pytest

from stillroom.hosts import installed_command
from tests.hosts.gemini import Host, shell
from tests.rig import stored

DECISION = "We decided to store invoices in PostgreSQL instead of MongoDB, because refunds need transactions."
# The message is joined from halves, so that only the failure's output holds it.
CHECK = """test -e ready || { echo "Error: the wom""bat lock is held" >&2; exit 1; }"""
FIX = "touch ready"


@pytest.fixture
def host(rig):
    host = Host(rig.without_model().unhurried())
    host.install()
    return host


def test_a_session_is_stored_once_and_gives_the_next_its_briefing_and_remedy(host, rig):
    rig.cli("status")
    host.run(DECISION, [*map(shell, (CHECK, FIX, CHECK, "rm ready")), "The tables are in place."])
    rig.cli("drain")
    first, after_failure = host.run("Go on.", [shell(CHECK), "It failed."])
    rig.cli("drain")

    assert first.count("refunds need transactions") == 1 and "mcp_stillroom_search" in first
    assert after_failure.count(FIX) == first.count(FIX) + 1

    live = stored(rig.home)
    said = [text for _, kind, text in live if kind == "message"]
    assert said == [DECISION, "The tables are in place.", "Go on.", "It failed."]
    results = [row[1:] for row in live if row[1] in ("error", "output")]
    assert results == [("error", "Exit code 1\nError: the wombat lock is held")] * 2
    assert sum(kind == "call" for _, kind, _ in live) == 5
    chats = list(host.folder.glob("tmp/*/chats/*.jsonl"))
    for chat in chats:
        chat.touch()
    rig.cli("mine", *chats)
    assert stored(rig.home) == live


def test_a_turn_goes_on_when_stillroom_has_been_removed(host):
    settings, commands = host.folder / "settings.json", installed_command("stillroom").parent
    settings.write_text(settings.read_text().replace(str(commands), str(host.home / "gone")))
    last = host.run("Why does the build fail?", [shell("echo pango''lin"), "Done."])[-1]
    assert "Why does the build fail?" in last and "pangolin" in last and "stillroom-hook" not in last
