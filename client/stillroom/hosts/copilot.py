"""Wire Stillroom into GitHub Copilot CLI for one user: a hooks file of our own, and the MCP server."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stillroom.hosts.installer import SERVER, Installer, Wiring
from stillroom.hosts.json_parts import JsonHooks, JsonServer
from stillroom_events import deadlines
from stillroom_events.wire.copilot import folder
from stillroom_hooks.hosts.copilot import HOST

# Copilot's settings may have comments, and are only looked at.
_DISABLED = re.compile(rb'^(?!\s*//).*"disableAllHooks"\s*:\s*true', re.MULTILINE)


class _Hooks(JsonHooks):
    def uninstall(self) -> bool:
        changed = super().uninstall()
        if (file := self.check()).settings == self.frame:
            with suppress(OSError):
                file.path.unlink()
                file.path.parent.rmdir()
        return changed

    def wiring(self) -> Wiring:
        found = super().wiring()
        for path in (found.path, Path(folder(), "settings.json"), Path(folder(), "config.json")):
            with suppress(OSError):
                if _DISABLED.search(path.read_bytes()):
                    return replace(found, path=path, disabled="disableAllHooks")
        return found


INSTALLER = Installer(
    HOST.name,
    "Copilot CLI",
    _Hooks(
        HOST,
        lambda: Path(folder(), "hooks", f"{SERVER}.json"),
        lambda event, command: {"type": "command", "bash": command, "timeoutSec": deadlines.HOST_S},
        command_key="bash",
        grouped=False,
        names_event=True,
        suffix=" || true",
        frame={"version": 1},
    ),
    others=(JsonServer(lambda: Path(folder(), "mcp-config.json"), {"type": "local", "tools": ["*"]}),),
    sessions=lambda: Path(folder()).glob("session-state/*/events.jsonl"),
)
