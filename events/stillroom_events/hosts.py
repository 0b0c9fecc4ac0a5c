"""The agents that run `stillroom-hook`, and what hooks and readers must both know of them."""

# Each has a module of its name in `stillroom_hooks.hosts` and in `stillroom.hosts`, and a source of its name.
HOSTS = (
    "claude-code",
    "copilot",
    "gemini",
    "codex",
    "cursor",
    "opencode",
)  # fmt: skip

# The command that resumes a session, given its id.
RESUME = {
    "claude-code": "claude --resume {}",
    "copilot": "copilot --resume={}",
    "gemini": "gemini --resume {}",
    "codex": "codex resume {}",
    "cursor": "cursor-agent --resume={}",
    "opencode": "opencode --session {}",
    "amplifier": "amplifier session resume {}",
}

# Stillroom's own agents only restate the palace, so nothing that they say or do is filed.
# These are their names in the Claude Code plugin, after `stillroom install` and in Amplifier.
OWN_AGENTS = tuple(
    prefix + name
    for prefix in ("stillroom:", "stillroom-", "palace:")
    for name in ("archivist", "curator", "docent")
)


def is_headless(entrypoint: str) -> bool:
    """Tell whether a program started Claude Code. Editors use the SDK too, but under names of their own."""
    return entrypoint.startswith("sdk-") or entrypoint in ("claude-code-github-action", "mcp")
