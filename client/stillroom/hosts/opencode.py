"""Wire Stillroom into OpenCode 1 and 2 for one user: a plugin file, and the MCP server."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from stillroom.hosts import installed_command
from stillroom.hosts.installer import HOOK_COMMAND, SERVER, Installer, Wiring, chosen_home
from stillroom.hosts.json_parts import JsonServer, opened, with_chosen_home
from stillroom.hosts.settings_file import Settings, replace_file
from stillroom_events import deadlines
from stillroom_events.errors import StillroomError
from stillroom_hooks.hosts.opencode import HOST

_WIRING = re.compile(r"^const WIRING = (\{.*\});$", re.MULTILINE)


def _folder(variable: str, below_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / below_home).expanduser().absolute() / "opencode"


def config_folder() -> Path:
    return _folder("XDG_CONFIG_HOME", ".config")


class _Plugin:
    """One line of the file holds this installation's paths, and marks the file as ours."""

    def path(self) -> Path:
        return config_folder() / "plugins" / f"{SERVER}.js"

    def check(self) -> str:
        try:
            return self.path().read_text("utf-8", "replace")
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise StillroomError(f"cannot read {self.path()}: {error.strerror}") from error

    def install(self, warnings: list[str]) -> bool:
        if (found := self.check()) and not _WIRING.search(found):
            raise StillroomError(f"{self.path()} is a plugin of yours; rename it, and install again")
        wiring = {
            "command": str(installed_command(HOOK_COMMAND)),
            "home": chosen_home(),
            "path": str(self.path()),
            "seconds": deadlines.HOST_S,
        }
        source = Path(__file__).with_name("opencode_plugin.js").read_text("utf-8")
        wanted = _WIRING.sub(lambda _: f"const WIRING = {json.dumps(wiring)};", source)
        if wanted != found:
            replace_file(self.path(), wanted.encode())
        return wanted != found

    def uninstall(self) -> bool:
        if not _WIRING.search(self.check()):
            return False
        try:
            self.path().unlink()
        except OSError as error:
            raise StillroomError(f"cannot remove {self.path()}: {error.strerror}") from error
        return True

    def wiring(self) -> Wiring:
        if not (line := _WIRING.search(self.check())):
            return Wiring(self.path())
        try:
            wiring = json.loads(line[1])
            return Wiring(self.path(), [wiring["command"]], [wiring["home"]] if wiring["home"] else [])
        except (ValueError, KeyError):
            raise StillroomError(
                f"{self.path()} is damaged; `stillroom install opencode` replaces it"
            ) from None


def _settings_file() -> Path:
    """OpenCode merges both files. Return the one that names our server, or else one that exists."""
    paths = [config_folder() / name for name in ("opencode.json", "opencode.jsonc")]
    files = [opened(path, "mcp", comments=True) for path in list(filter(Path.exists, paths)) or paths]
    return next((file for file in files if SERVER in file.settings.get("mcp", {})), files[0]).path


class _Server(JsonServer):
    """In version 1's form, which version 2 also reads."""

    def entry(self) -> Settings | None:
        match server := self.check().settings.get(self.key, {}).get(SERVER):
            case {"command": [str(program), "mcp"]} if os.path.basename(program) == "stillroom":
                return server if isinstance(server.get("environment", {}), dict) else None
        return None

    def updated(self, found: Settings, program: str) -> Settings:
        env = with_chosen_home(found.get("environment", {}))
        return {"type": "local", **found, "command": [program, "mcp"], "environment": env}


def _databases() -> Iterator[Path]:
    return _folder("XDG_DATA_HOME", ".local/share").glob("opencode*.db")


def _last_message(database: Path) -> float:
    """The file's own time is no guide, since merely opening OpenCode writes to it."""
    query = "SELECT time_created FROM {} ORDER BY rowid DESC LIMIT 1"
    return _greatest(database, query, "message", "session_message") / 1000


def _session_count(database: Path) -> int:
    return _greatest(database, "SELECT count(*) FROM {} WHERE parent_id IS NULL", "session", "session_v2")


def _greatest(database: Path, query: str, *tables: str) -> int:
    """A database has the tables of version 1, those of version 2, or both."""
    found = [0]
    for table in tables:
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as db,
        ):
            found += (value for (value,) in db.execute(query.format(table)))
    return max(found)


INSTALLER = Installer(
    HOST.name,
    "OpenCode",
    _Plugin(),
    others=(_Server(_settings_file, key="mcp", comments=True),),
    sessions=_databases,
    used_at=_last_message,
    count_in=_session_count,
    step="Restart OpenCode if it is running. With `--pure` it loads no plugins.",
)
