"""Our hooks and our MCP server in a user's JSON settings: merged in, and taken out again."""

import copy
import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from stillroom.hosts import installed_command
from stillroom.hosts.installer import HOOK_COMMAND, SERVER, Wiring, chosen_home
from stillroom.hosts.settings_file import Settings, SettingsFile
from stillroom_hooks.hosts import Host

_HOME = "STILLROOM_HOME"


@dataclass(frozen=True)
class JsonHooks:
    """Lists of entries by event, under the key `hooks`."""

    host: Host
    path: Callable[[], Path]
    # Given an event and the shell command, returns our entry.
    entry: Callable[[str, str], Settings]
    command_key: str = "command"
    # An entry lies in a group, `{"hooks": [entry]}`, and not in the event's list itself.
    grouped: bool = True
    # The payload does not name its event, so the command does.
    names_event: bool = False
    # Shell text after the command, such as ` || true` for a host that a missing command would block.
    suffix: str = ""
    # What else the file needs, such as a `version`.
    frame: Settings = field(default_factory=dict)
    # The host allows them in the file.
    comments: bool = False

    def check(self) -> SettingsFile:
        file = opened(self.path(), "hooks", comments=self.comments)
        for event in self.host.events:
            if not isinstance(file.settings.get("hooks", {}).get(event, []), list):
                file.refuse(f'has a "hooks.{event}" that is not a list')
        return file

    def install(self, warnings: list[str]) -> bool:
        file, program = self.check(), str(installed_command(HOOK_COMMAND))
        prefix = f"{_HOME}={shlex.quote(home)} " if (home := chosen_home()) else ""
        settings = {**self.frame, **copy.deepcopy(file.settings)}
        hooks = settings.setdefault("hooks", {})
        for event in [event for event in hooks if event not in self.host.events]:
            self._remove_ours(hooks, event)
        for event in self.host.events:
            words = [program, self.host.name, *([event] if self.names_event else [])]
            wanted = self.entry(event, prefix + shlex.join(words) + self.suffix)
            # A right entry keeps its place, on which a host's trust in it may depend.
            if self._ours(hooks, event) != [wanted]:
                self._remove_ours(hooks, event)
                hooks.setdefault(event, []).append({"hooks": [wanted]} if self.grouped else wanted)
        return file.save(settings)

    def uninstall(self) -> bool:
        file = self.check()
        settings = copy.deepcopy(file.settings)
        if hooks := settings.get("hooks"):
            for event in list(hooks):
                self._remove_ours(hooks, event)
            if not hooks:
                del settings["hooks"]
        return file.save(settings)

    def wiring(self) -> Wiring:
        file = self.check()
        ours = {event: self._ours(file.settings.get("hooks", {}), event) for event in self.host.events}
        runs = [run for entries in ours.values() for entry in entries if (run := self._run_by(entry))]
        return Wiring(
            file.path,
            commands=sorted({program for program, _ in runs}),
            homes=sorted({home for _, home in runs if home}),
            missing=[event for event, entries in ours.items() if not entries],
        )

    def _run_by(self, entry: object) -> tuple[str, str] | None:
        """Return the program and home of an entry that `install` wrote. One that wraps ours is the user's."""
        command = entry.get(self.command_key) if isinstance(entry, dict) else None
        try:
            words = shlex.split(command.removesuffix(self.suffix)) if isinstance(command, str) else []
        except ValueError:
            return None
        home = words.pop(0).partition("=")[2] if words and words[0].startswith(f"{_HOME}=") else ""
        is_ours = len(words) == 2 + self.names_event and words[1] == self.host.name
        return (words[0], home) if is_ours and os.path.basename(words[0]) == HOOK_COMMAND else None

    def _lists(self, hooks: Settings, event: str) -> list[list[object]]:
        """Return the lists that hold an event's entries. What has another shape cannot be ours."""
        found = hooks.get(event)
        if not isinstance(found, list):
            return []
        lists = (
            [group.get("hooks") for group in found if isinstance(group, dict)] if self.grouped else [found]
        )
        return [entries for entries in lists if isinstance(entries, list)]

    def _ours(self, hooks: Settings, event: str) -> list[object]:
        return [entry for entries in self._lists(hooks, event) for entry in entries if self._run_by(entry)]

    def _remove_ours(self, hooks: Settings, event: str) -> None:
        """Take out our entries, and any group or event that held nothing else."""
        for entries in filter(None, self._lists(hooks, event)):
            entries[:] = [entry for entry in entries if not self._run_by(entry)]
            if not entries:
                rest = hooks[event]
                rest[:] = [one for one in rest if not (isinstance(one, dict) and one.get("hooks") is entries)]
                if not rest:
                    del hooks[event]


@dataclass(frozen=True)
class JsonServer:
    """An entry with `command`, `args` and `env`. What the user has added to it is kept."""

    path: Callable[[], Path]
    # What else a new entry needs, such as its `type`.
    fields: Settings = field(default_factory=dict)
    key: str = "mcpServers"
    comments: bool = False

    def check(self) -> SettingsFile:
        return opened(self.path(), self.key, comments=self.comments)

    def entry(self) -> Settings | None:
        """Return the entry that `install` wrote, if it is there."""
        return own_server(self.check().settings.get(self.key, {}))

    def updated(self, found: Settings, program: str) -> Settings:
        """Return the entry that runs this program."""
        server = {**self.fields, "args": ["mcp"], **found, "command": program}
        server["env"] = with_chosen_home(server.pop("env", {}))
        return server

    def install(self, warnings: list[str]) -> bool:
        file, found = self.check(), self.entry()
        servers = file.settings.get(self.key, {})
        if SERVER in servers and not found:
            warnings.append(f"{file.path} has an MCP server of yours named {SERVER}; it was kept")
            return False
        server = self.updated(found or {}, str(installed_command("stillroom")))
        return file.save({**file.settings, self.key: {**servers, SERVER: server}})

    def uninstall(self) -> bool:
        file = self.check()
        settings = copy.deepcopy(file.settings)
        if self.entry():
            del settings[self.key][SERVER]
            if not settings[self.key]:
                del settings[self.key]
        return file.save(settings)


def with_chosen_home(env: Settings) -> Settings:
    """The server and the hooks must agree on the palace."""
    env = {key: value for key, value in env.items() if key != _HOME}
    if home := chosen_home():
        env[_HOME] = home
    return env


def own_server(servers: Settings) -> Settings | None:
    """Return the entry that `install` wrote among a host's MCP servers, if it is there."""
    server = servers.get(SERVER)
    is_ours = (
        isinstance(server, dict)
        and os.path.basename(str(server.get("command"))) == "stillroom"
        and server.get("args") == ["mcp"]
        and isinstance(server.get("env", {}), dict)
    )
    return server if is_ours else None


def opened(path: Path, key: str, *, comments: bool) -> SettingsFile:
    file = SettingsFile(path, comments=comments)
    if not isinstance(file.settings.get(key, {}), dict):
        file.refuse(f'has a "{key}" that is not an object')
    return file
