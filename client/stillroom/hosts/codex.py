"""Wire Stillroom into Codex for one user: hooks in `hooks.json`, and the MCP server in `config.toml`."""

import codecs
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from stillroom.hosts import installed_command
from stillroom.hosts.installer import SERVER, Installer, Wiring, chosen_home
from stillroom.hosts.json_parts import JsonHooks, own_server
from stillroom.hosts.settings_file import replace_file
from stillroom_events import deadlines
from stillroom_events.errors import StillroomError
from stillroom_hooks.hosts.codex import HOST

_SERVERS, _HOME = "mcp_servers", "STILLROOM_HOME"
# The most that Codex allows.
_SESSION_END_S = 3


def config_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").expanduser().absolute()


def _config_file() -> Path:
    return config_folder() / "config.toml"


class _Config:
    """`config.toml`, written back with its comments and layout."""

    def __init__(self) -> None:
        self.path = _config_file()
        try:
            self._raw = self.path.read_bytes() if self.path.exists() else b""
            self.settings: dict[str, Any] = tomlkit.parse(self._raw.decode("utf-8-sig"))
        except OSError as error:
            raise StillroomError(f"cannot read {self.path}: {error.strerror}") from error
        except (ValueError, TOMLKitError) as error:
            raise StillroomError(f"{self.path} is not valid TOML ({error}); it was left untouched") from None
        if not isinstance(self.settings.get(_SERVERS, {}), dict):
            raise StillroomError(
                f'{self.path} has an "{_SERVERS}" that is not a table; it was left untouched'
            )

    @property
    def server(self) -> dict[str, Any] | None:
        return own_server(self.settings.get(_SERVERS, {}))

    def add_server(self, server: dict[str, Any]) -> None:
        if isinstance(servers := self.settings.get(_SERVERS), InlineTable):
            servers[SERVER] = server
            return
        # At the end: a table that is put among dotted keys would take in the keys after it.
        own, table = tomlkit.dumps(self.settings), tomlkit.dumps({_SERVERS: {SERVER: server}})
        self.settings = tomlkit.parse(f"{own}\n{table}" if own else table)

    def save(self) -> bool:
        text = tomlkit.dumps(self.settings)
        if b"\r\n" in self._raw:
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        is_changed = tomlkit.parse(text).unwrap() != tomlkit.parse(self._raw.decode("utf-8-sig")).unwrap()
        if is_changed:
            encoding = "utf-8-sig" if self._raw.startswith(codecs.BOM_UTF8) else "utf-8"
            replace_file(self.path, text.encode(encoding))
        return is_changed


class _Server:
    """It is not marked `required`, since Codex would then refuse to start without it."""

    def path(self) -> Path:
        return _config_file()

    def check(self) -> _Config:
        return _Config()

    def install(self, warnings: list[str]) -> bool:
        config = self.check()
        command = str(installed_command("stillroom"))
        if SERVER not in config.settings.get(_SERVERS, {}):
            config.add_server({"command": command, "args": ["mcp"]})
        if (server := config.server) is None:
            warnings.append(f"{config.path} has an MCP server of yours named {SERVER}; it was kept")
            return False
        server["command"] = command
        # Codex passes on almost no variables, and the server and the hooks must agree on the palace.
        if home := chosen_home():
            server.setdefault("env", tomlkit.inline_table())[_HOME] = home
        else:
            server.get("env", {}).pop(_HOME, None)
        return config.save()

    def uninstall(self) -> bool:
        config = self.check()
        if config.server:
            del config.settings[_SERVERS][SERVER]
            if not config.settings.get(_SERVERS, True):
                del config.settings[_SERVERS]
        return config.save()


class _Hooks(JsonHooks):
    def wiring(self) -> Wiring:
        wiring = super().wiring()
        if wiring.is_wired:
            config = _Config()
            if (
                isinstance(features := config.settings.get("features"), dict)
                and features.get("hooks") is False
            ):
                return replace(wiring, path=config.path, disabled="features.hooks = false")
        return wiring


def _entry(event: str, command: str) -> dict[str, Any]:
    """The user's trust is a hash of this, so any change here makes Codex ask again."""
    timeout = _SESSION_END_S if event == "SessionEnd" else deadlines.HOST_S
    return {"type": "command", "command": command, "timeout": timeout}


INSTALLER = Installer(
    HOST.name,
    "Codex",
    _Hooks(HOST, lambda: config_folder() / "hooks.json", _entry),
    others=(_Server(),),
    sessions=lambda: config_folder().glob("sessions/**/rollout-*.jsonl"),
    step='start `codex` and trust the hooks when it says "Hooks need review": until then it skips them',
)
