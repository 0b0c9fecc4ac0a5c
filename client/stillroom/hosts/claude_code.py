"""Wire Stillroom into Claude Code for one user, as the plugin does: hooks, MCP server, agents and skill."""

import os
from dataclasses import replace
from pathlib import Path

from stillroom.hosts import claude_code_files, installed_command
from stillroom.hosts.installer import HOOK_COMMAND, SERVER, Installer, Wiring
from stillroom.hosts.json_parts import JsonHooks, JsonServer
from stillroom_events import deadlines
from stillroom_hooks.hosts.claude_code import HOST


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser().absolute()


class _Hooks(JsonHooks):
    def wiring(self) -> Wiring:
        settings = self.check().settings
        plugins = settings.get("enabledPlugins")
        return replace(
            super().wiring(),
            plugin=isinstance(plugins, dict)
            and any(on and name.startswith(f"{SERVER}@") for name, on in plugins.items()),
            disabled="disableAllHooks" if settings.get("disableAllHooks") else "",
        )


class _Files:
    def path(self) -> Path:
        return config_folder() / "{agents,skills}"

    def check(self) -> None:
        """A file of the user's is kept, so none stands in the way."""

    def install(self, warnings: list[str]) -> bool:
        return claude_code_files.install(config_folder(), installed_command(HOOK_COMMAND), warnings)

    def uninstall(self) -> bool:
        return claude_code_files.uninstall(config_folder())


HOOKS = _Hooks(
    HOST,
    lambda: config_folder() / "settings.json",
    # Without a timeout, SessionEnd would get only 1.5 s.
    lambda event, command: {"type": "command", "command": command, "timeout": deadlines.HOST_S},
)
# By default its file lies beside the settings' folder.
MCP_SERVER = JsonServer(
    lambda: (config_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json",
    {"type": "stdio"},
)
INSTALLER = Installer(
    HOST.name,
    "Claude Code",
    HOOKS,
    others=(MCP_SERVER, _Files()),
    sessions=lambda: config_folder().glob("projects/*/*.jsonl"),
    program="claude",
)
