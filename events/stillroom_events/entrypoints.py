"""How Claude Code was started, as its transcripts and its hooks' environment name it."""


def is_headless(entrypoint: str) -> bool:
    """Editors and the desktop app drive the SDK too, but under names of their own, such as `claude-vscode`."""
    return entrypoint.startswith("sdk-") or entrypoint in ("claude-code-github-action", "mcp")
