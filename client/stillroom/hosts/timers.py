"""User units for systemd and launchd. Once a day they start the worker, which runs the upkeep that is due."""

import os
import plistlib
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stillroom.hosts import installed_command
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, write_atomically

NAME = "stillroom-upkeep"
_MARK = "Written by `stillroom install`, and removed by `stillroom uninstall`."
_ARGUMENTS = ("drain", "--timeout", "3600")
# After the last of the default schedules.
_HOUR, _MINUTE = 4, 15
# A service manager starts with almost none of these, and the worker needs them to find Redis and its model.
_INHERITED = ("PATH", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")


@dataclass(frozen=True)
class _Units:
    # The one to enable comes first.
    files: dict[Path, bytes]
    enable: str
    disable: str


def install(home: Home, manager: str) -> dict[str, Any]:
    units = _units(home, manager)
    if theirs := [path for path in units.files if path.exists() and not _is_ours(path)]:
        raise StillroomError(f"{theirs[0]} is yours; it was left untouched")
    stale = [
        path for path, content in units.files.items() if not path.exists() or path.read_bytes() != content
    ]
    for path in stale:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(str(path), units.files[path])
        path.chmod(0o644)
    return _report(manager, units, bool(stale), units.enable)


def uninstall(home: Home, manager: str) -> dict[str, Any]:
    units = _units(home, manager)
    ours = [path for path in units.files if path.exists() and _is_ours(path)]
    for path in ours:
        path.unlink()
        # The link that enabling made. systemctl cannot be relied on to remove it once the unit is gone.
        if (link := path.parent / "timers.target.wants" / path.name).is_symlink():
            link.unlink()
    return _report(manager, units, bool(ours), units.disable if ours else None)


def any_installed() -> bool:
    paths = (path for units in MANAGERS.values() for path in units("stillroom", {}).files)
    return any(path.exists() and _is_ours(path) for path in paths)


def _is_ours(path: Path) -> bool:
    return _MARK.encode() in path.read_bytes()


def _report(manager: str, units: _Units, changed: bool, command: str | None) -> dict[str, Any]:
    return {
        "host": manager,
        "settings_file": str(next(iter(units.files))),
        "changed": changed,
        "run": command,
    }


def _units(home: Home, manager: str) -> _Units:
    program = str(installed_command("stillroom"))
    environment = {name: os.environ[name] for name in _INHERITED if os.environ.get(name)}
    environment["STILLROOM_HOME"] = home.path
    if not all(text.isprintable() for text in (program, *environment.values())):
        raise StillroomError("a unit cannot hold a path with control characters, or one that is not UTF-8")
    return MANAGERS[manager](program, environment)


def systemd(program: str, environment: dict[str, str]) -> _Units:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
    start = _quoted(program)
    if set(program) & set("\"'\\$"):
        # systemd allows these in an argument, but not in the program's own name.
        start = f"""/bin/sh -c 'exec "$$0" "$$@"' {start.replace("$", "$$")}"""
    service = [
        "[Service]",
        "Type=oneshot",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
        f"ExecStart={start} {' '.join(_ARGUMENTS)}",
        "# The worker stays, as it does after any other command.",
        "KillMode=process",
    ]
    timer = ["[Timer]", f"OnCalendar=*-*-* {_HOUR:02}:{_MINUTE:02}:00", "Persistent=true"]
    timer += ["", "[Install]", "WantedBy=timers.target"]
    head = [f"# {_MARK}", "[Unit]", "Description=Stillroom's scheduled upkeep", ""]
    return _Units(
        {
            folder / f"{NAME}.{kind}": "\n".join([*head, *lines, ""]).encode()
            for kind, lines in (("timer", timer), ("service", service))
        },
        enable=f"systemctl --user daemon-reload && systemctl --user enable --now {NAME}.timer",
        disable=f"systemctl --user stop {NAME}.timer; systemctl --user daemon-reload",
    )


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%"))


def launchd(program: str, environment: dict[str, str]) -> _Units:
    label = f"local.{NAME}"
    path = Path.home() / "Library" / "LaunchAgents" / f"{label}.plist"
    agent = {
        "Label": label,
        "ProgramArguments": [program, *_ARGUMENTS],
        "EnvironmentVariables": environment,
        "StartCalendarInterval": {"Hour": _HOUR, "Minute": _MINUTE},
        # launchd makes up for a slot missed in sleep, but not for one missed while switched off.
        "RunAtLoad": True,
        "AbandonProcessGroup": True,
    }
    content = plistlib.dumps(agent).replace(b"<plist ", f"<!-- {_MARK} -->\n<plist ".encode(), 1)
    return _Units(
        {path: content},
        enable=f"launchctl bootstrap gui/{os.getuid()} {shlex.quote(str(path))}",
        disable=f"launchctl bootout gui/{os.getuid()}/{label}",
    )


MANAGERS: dict[str, Callable[[str, dict[str, str]], _Units]] = {"systemd": systemd, "launchd": launchd}
