"""Wire Stillroom into Claude Code for one user, as the plugin does: hooks, MCP server, agents and skill."""

import copy
import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stillroom.hosts import claude_code_files, installed_command
from stillroom.hosts.settings_file import Settings, SettingsFile

HOST = "claude-code"
HOOK_COMMAND = "stillroom-hook"
SERVER = "stillroom"

# Event: seconds before the host cancels the hook. Left unset, SessionEnd would get only 1.5.
EVENTS = {
    "SessionStart": 10,
    "UserPromptSubmit": 10,
    "PreToolUse": 10,
    "PostToolUse": 10,
    "PostToolUseFailure": 10,
    "SubagentStop": 10,
    "Stop": 10,
    "PreCompact": 10,
    "SessionEnd": 10,
}


def install() -> dict[str, Any]:
    """Wire in this installation, in place of any earlier one."""
    # Both are read first, so that a broken file stops the install before it changes anything.
    file, state = _settings_file(), _state_file()
    warnings: list[str] = []
    changes = [
        state.save(_with_server(state, warnings)),
        claude_code_files.install(config_folder(), installed_command(HOOK_COMMAND), warnings),
        file.save(_with_hooks(file.settings)),
    ]
    if file.settings.get("disableAllHooks"):
        warnings.append(f"disableAllHooks is set in {file.path}: nothing is captured until you remove it")
    return _report(file, any(changes), warnings)


def uninstall() -> dict[str, Any]:
    """Remove what any Stillroom installation wired in. The palace is left as it is."""
    file, state = _settings_file(), _state_file()
    changes = [
        file.save(_without_hooks(file.settings)),
        state.save(_without_server(state.settings)),
        claude_code_files.uninstall(config_folder()),
    ]
    return _report(file, any(changes), [])


@dataclass(frozen=True)
class Wiring:
    """What the user's settings hold of Stillroom."""

    path: Path
    commands: list[str]
    homes: list[str]
    missing: list[str]
    plugin: bool
    disabled: bool


def wiring() -> Wiring:
    file = _settings_file()
    hooks, plugins = file.settings.get("hooks", {}), file.settings.get("enabledPlugins")
    ours = [
        (event, shlex.split(hook["command"]))
        for event in EVENTS
        for group in _groups(hooks, event)
        for hook in group["hooks"]
        if _is_ours(hook)
    ]
    return Wiring(
        path=file.path,
        commands=sorted({words[-2] for _, words in ours}),
        homes=sorted({words[0].partition("=")[2] for _, words in ours if len(words) > 2}),
        missing=[event for event in EVENTS if event not in dict(ours)],
        plugin=isinstance(plugins, dict)
        and any(on and name.startswith(f"{SERVER}@") for name, on in plugins.items()),
        disabled=bool(file.settings.get("disableAllHooks")),
    )


def mcp_server() -> dict[str, Any] | None:
    """Return the entry that `install` wrote for the MCP server, if it is there."""
    server = _state_file().settings.get("mcpServers", {}).get(SERVER)
    return dict(server) if _is_our_server(server) else None


def _with_hooks(found: Settings) -> Settings:
    settings = copy.deepcopy(found)
    command = _hook_command()
    wanted = {
        event: {"type": "command", "command": command, "timeout": seconds}
        for event, seconds in EVENTS.items()
    }
    hooks = settings.setdefault("hooks", {})
    for event in dict.fromkeys([*hooks, *wanted]):
        ours = [hook for group in _groups(hooks, event) for hook in group["hooks"] if _is_ours(hook)]
        if event not in wanted:
            _remove_ours(hooks, event)
        elif ours != [wanted[event]]:
            _remove_ours(hooks, event)
            hooks.setdefault(event, []).append({"hooks": [wanted[event]]})
    return settings


def _without_hooks(found: Settings) -> Settings:
    settings = copy.deepcopy(found)
    if hooks := settings.get("hooks"):
        for event in list(hooks):
            _remove_ours(hooks, event)
        if not hooks:
            del settings["hooks"]
    return settings


def _with_server(state: SettingsFile, warnings: list[str]) -> Settings:
    servers = state.settings.get("mcpServers", {})
    if SERVER in servers and not _is_our_server(servers[SERVER]):
        warnings.append(f"{state.path} has an MCP server of yours named {SERVER}; it was kept")
        return state.settings
    found = servers.get(SERVER, {})
    server = {"type": "stdio", "args": ["mcp"], **found, "command": str(installed_command("stillroom"))}
    # The server and the hooks must agree on the palace.
    env = {key: value for key, value in server.pop("env", {}).items() if key != "STILLROOM_HOME"}
    if home := _chosen_home():
        env["STILLROOM_HOME"] = home
    return {**state.settings, "mcpServers": {**servers, SERVER: {**server, "env": env}}}


def _without_server(found: Settings) -> Settings:
    settings = copy.deepcopy(found)
    if _is_our_server(settings.get("mcpServers", {}).get(SERVER)):
        del settings["mcpServers"][SERVER]
        if not settings["mcpServers"]:
            del settings["mcpServers"]
    return settings


def _is_our_server(server: object) -> bool:
    return (
        isinstance(server, dict)
        and os.path.basename(str(server.get("command"))) == "stillroom"
        and server.get("args") == ["mcp"]
        and isinstance(server.get("env", {}), dict)
    )


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser().absolute()


def _settings_file() -> SettingsFile:
    file = SettingsFile(config_folder() / "settings.json")
    hooks = file.settings.get("hooks", {})
    if not isinstance(hooks, dict):
        file.refuse('has a "hooks" that is not an object')
    for event in EVENTS:
        if not isinstance(hooks.get(event, []), list):
            file.refuse(f'has a "hooks.{event}" that is not a list')
    return file


def _state_file() -> SettingsFile:
    """The file that holds a user's MCP servers. By default it lies beside the settings' folder."""
    folder = config_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    file = SettingsFile(folder / ".claude.json")
    if not isinstance(file.settings.get("mcpServers", {}), dict):
        file.refuse('has an "mcpServers" that is not an object')
    return file


def _chosen_home() -> str | None:
    """The host may be started from a shell or an editor that lacks the variable."""
    home = os.environ.get("STILLROOM_HOME")
    return os.path.abspath(os.path.expanduser(home)) if home else None


def _hook_command() -> str:
    command = shlex.join([str(installed_command(HOOK_COMMAND)), HOST])
    return f"STILLROOM_HOME={shlex.quote(home)} {command}" if (home := _chosen_home()) else command


def _is_ours(hook: object) -> bool:
    """Whether `install` wrote this entry. A command of the user's that wraps ours is theirs."""
    command = hook.get("command") if isinstance(hook, dict) else None
    if not isinstance(command, str):
        return False
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    if words and words[0].startswith("STILLROOM_HOME="):
        del words[0]
    return words[1:] == [HOST] and os.path.basename(words[0]) == HOOK_COMMAND


def _groups(hooks: Settings, event: str) -> list[Settings]:
    """The event's matcher groups. Entries of any other shape cannot be ours, and are left alone."""
    entries = hooks.get(event)
    if not isinstance(entries, list):
        return []
    return [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("hooks"), list)]


def _remove_ours(hooks: Settings, event: str) -> None:
    """Take out our entries, and any group or event that held nothing else."""
    for group in _groups(hooks, event):
        theirs = [hook for hook in group["hooks"] if not _is_ours(hook)]
        if theirs or not group["hooks"]:
            group["hooks"] = theirs
            continue
        hooks[event].remove(group)
        if not hooks[event]:
            del hooks[event]


def _report(file: SettingsFile, changed: bool, warnings: list[str]) -> dict[str, Any]:
    return {"host": HOST, "settings_file": str(file.path), "changed": changed, "warnings": warnings}
