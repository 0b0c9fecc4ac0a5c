"""Wire Stillroom into Gemini CLI for one user: hooks and MCP server, both in its `settings.json`."""

import os
from dataclasses import replace
from pathlib import Path

from stillroom.hosts.installer import SERVER, Installer, Wiring
from stillroom.hosts.json_parts import JsonHooks, JsonServer
from stillroom_events import deadlines
from stillroom_hooks.hosts.gemini import HOST


def _folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).expanduser().absolute() / ".gemini"


def _settings_file() -> Path:
    return _folder() / "settings.json"


class _Hooks(JsonHooks):
    def wiring(self) -> Wiring:
        match self.check().settings.get("hooksConfig"):
            case {"enabled": False}:
                disabled = "hooksConfig.enabled"
            case {"disabled": list(names)} if SERVER in names:
                disabled = "hooksConfig.disabled"
            case _:
                disabled = ""
        return replace(super().wiring(), disabled=disabled)


INSTALLER = Installer(
    HOST.name,
    "Gemini CLI",
    _Hooks(
        HOST,
        _settings_file,
        lambda event, command: {
            "name": SERVER,
            "type": "command",
            "command": command,
            "timeout": deadlines.HOST_S * 1000,
        },
        # A command that is missing would drop the user's prompt.
        suffix=" || true",
        comments=True,
    ),
    others=(JsonServer(_settings_file, comments=True),),
    sessions=lambda: _folder().glob("tmp/*/chats/session-*.json*"),
    step="Trust each project's folder when Gemini CLI asks: it runs no hooks in an untrusted one.",
)
