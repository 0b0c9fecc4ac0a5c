"""Raw settings, as hooks need them. `settings` declares and validates them for everyone else."""

from __future__ import annotations

import marshal
import os

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

PREFIX = "STILLROOM_"
# The defaults of the settings that hooks read. `settings` takes its own from here.
DEFAULTS: dict[str, Any] = {
    "paused": False,
    "briefing_tokens": 1500,
    "setup_if_missing": False,
    "handoff_on_end": True,
    "interject_on_prompt": True,
    "interject_on_tool": True,
    "interject_on_completion": False,
    "curator_delegated": False,
    "emit_events": True,
}
RELAY_GONE = (
    "the relay is gone, so this machine keeps a palace of its own; remove the settings `server_url`, `server_ca`"
    " and `redis_url`, and set `postgres_url` to share it"
)
_FLAGS = {
    **dict.fromkeys(("0", "0.0", "false", "f", "no", "n", "off"), False),
    **dict.fromkeys(("1", "1.0", "true", "t", "yes", "y", "on"), True),
}


def from_environment() -> dict[str, str]:
    return {
        name.removeprefix(PREFIX).lower(): value
        for name, value in os.environ.items()
        if name.startswith(PREFIX) and name != "STILLROOM_HOME" and value
    }


def file_stamp(home: Home) -> tuple[int, int, int] | None:
    """Return a value that changes whenever `config.toml` does, or None if there is no such file."""
    try:
        found = os.stat(home.config)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_mtime_ns, found.st_size, found.st_ino


def from_file(home: Home) -> dict[str, Any]:
    """Read `config.toml`, through a cache because importing tomllib costs more than a whole hook."""
    stamp = file_stamp(home)
    if stamp is None:
        return {}
    cache = home.join("run", "config.cache")
    try:
        with open(cache, "rb") as file:
            cached_stamp, cached = marshal.load(file)
        if cached_stamp == stamp:
            return dict(cached)
    except (OSError, EOFError, ValueError, TypeError):
        pass  # Missing or damaged: parse again.
    values = _parse(home.config)
    try:
        home.folder("run")
        write_atomically(cache, marshal.dumps((stamp, values)))
    except (OSError, ValueError):
        pass  # Without the cache the next reader is slower, not wrong.
    return values


def _parse(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            values = tomllib.loads(file.read())
    except UnicodeDecodeError:
        raise StillroomError(f"{path} is not UTF-8; save it in that encoding") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise StillroomError(f"{path}: {error}") from None
    return {key.lower().replace("-", "_"): value for key, value in values.items()}


def in_effect(values: Mapping[str, Any]) -> Mapping[str, Any]:
    """Beside `server_url`, `redis_url` names the queue of another machine's palace, which must be left alone."""
    return {**values, "redis_url": ""} if values.get("server_url") else values


def as_list(value: Any) -> list[Any]:
    """Accept a list, or the comma-separated form that an environment variable takes."""
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return list(value) if isinstance(value, list | tuple) else [value]


def as_flag(value: Any) -> Any:
    """Return the boolean that a value spells, or else the value."""
    return _FLAGS.get(str(value).lower(), value)


class Config:
    """The file's settings, overridden by the environment and then by the host's own configuration."""

    def __init__(self, home: Home, overrides: Mapping[str, Any] | None = None) -> None:
        self.overrides = {**from_environment(), **(overrides or {})}
        self._values = in_effect({**from_file(home), **self.overrides})

    def value(self, key: str) -> Any:
        return self._values.get(key, DEFAULTS[key])

    def text(self, key: str) -> str:
        return str(self._values.get(key) or "")

    @property
    def was_relay(self) -> bool:
        return bool(self.text("server_url"))

    def flag(self, key: str) -> bool:
        """What spells no boolean counts as on, so that a misspelt `paused` captures nothing."""
        return as_flag(self.value(key)) is not False

    def items(self, key: str) -> list[str]:
        return [str(item) for item in as_list(self._values.get(key, []))]

    def emits(self, hook: str) -> bool:
        return self.flag("emit_events") and as_flag(self._values.get(f"{hook}_emit_events")) is not False
