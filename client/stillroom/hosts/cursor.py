"""Wire Stillroom into Cursor for one user: hooks and MCP server."""

from pathlib import Path

from stillroom.hosts.installer import Installer
from stillroom.hosts.json_parts import JsonHooks, JsonServer
from stillroom_events import deadlines
from stillroom_hooks.hosts.cursor import HOST


def _folder() -> Path:
    return Path.home() / ".cursor"


INSTALLER = Installer(
    HOST.name,
    "Cursor",
    JsonHooks(
        HOST,
        lambda: _folder() / "hooks.json",
        lambda event, command: {"command": command, "timeout": deadlines.HOST_S},
        grouped=False,
        frame={"version": 1},
    ),
    others=(JsonServer(lambda: _folder() / "mcp.json", {"type": "stdio"}),),
    sessions=lambda: _folder().glob("projects/*/agent-transcripts/*/*.jsonl"),
    step="Check in Cursor's settings that the hooks are listed and the stillroom MCP server is on:"
    " this set-up follows Cursor's documents, and is untested.",
)
