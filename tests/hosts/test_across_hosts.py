"""One memory, with the real programs."""

from concurrent.futures import ThreadPoolExecutor

from tests.hosts import codex, copilot, gemini, opencode
from tests.hosts.claude_code import ClaudeCode

DECISIONS = {
    "claude-code": "We decided to store invoices in PostgreSQL.",
    "codex": "We decided to draw the charts with Vega.",
    "copilot": "We decided to send newsletters through Postmark.",
    "gemini": "We decided to translate the menus with Weblate.",
    "opencode": "We decided to resize photos with libvips.",
}


def first_requests(rig):
    """For each host, a function from a new session's prompt to what the model is first sent."""
    claude = ClaudeCode(rig.root / "claude-user")
    claude.project = rig.project
    claude.env |= {**rig.env, "STILLROOM_HOME": str(rig.home)}
    claude.stillroom("install", "claude-code")
    sessions = {"claude-code": lambda prompt: claude.prompt(prompt).context}
    for module in (codex, copilot, gemini, opencode):
        host = module.Host(rig)
        sessions[host.install()["host"]] = lambda prompt, host=host: host.run(prompt)[0]
    return sessions


def test_a_decision_made_in_each_host_is_briefed_in_each_of_the_others(rig):
    rig.without_model().unhurried().cli("status")
    sessions = first_requests(rig)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: sessions[name](DECISIONS[name]), sessions))
        rig.cli("drain", "--timeout", "120")
        told = dict(zip(sessions, pool.map(lambda run: run("Hello."), sessions.values()), strict=True))
    untold = [(made, name) for made in DECISIONS for name in told if DECISIONS[made] not in told[name]]
    assert not untold
