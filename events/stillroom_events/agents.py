"""Stillroom's own agents. They only restate the palace, so nothing that they say or do is filed."""

# As the Claude Code plugin, `stillroom install` and Amplifier name them.
OWN_AGENTS = tuple(
    prefix + name
    for prefix in ("stillroom:", "stillroom-", "palace:")
    for name in ("archivist", "curator", "docent")
)
