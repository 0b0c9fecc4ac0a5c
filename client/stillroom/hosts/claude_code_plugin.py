"""What Claude Code would run of the plugin, read from its own copy."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stillroom.hosts.claude_code import config_folder
from stillroom.hosts.installer import SERVER
from stillroom_events.errors import StillroomError

_ROOT = "CLAUDE_PLUGIN_ROOT"


@dataclass(frozen=True)
class Plugin:
    environment: dict[str, str]
    # A shell command.
    start_hook: str
    mcp_server: dict[str, Any]


def installed() -> Plugin:
    register = config_folder() / "plugins" / "installed_plugins.json"
    try:
        plugins = json.loads(register.read_bytes())["plugins"]
        [first, *_] = [installs[0] for name, installs in plugins.items() if name.startswith(f"{SERVER}@")]
        root = Path(first["installPath"])
        hooks = json.loads((root / "hooks" / "hooks.json").read_bytes())["hooks"]
        server = json.loads((root / ".claude-plugin" / "plugin.json").read_bytes())["mcpServers"][SERVER]
        environment = {_ROOT: str(root)}
        command = server["command"].replace(f"${{{_ROOT}}}", str(root))
        return Plugin(
            environment,
            hooks["SessionStart"][0]["hooks"][0]["command"],
            {"command": command, "args": server["args"], "env": environment},
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise StillroomError(f"the plugin is enabled, but {register} leads to no whole copy of it") from None
