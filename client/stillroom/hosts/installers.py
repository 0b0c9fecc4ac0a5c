"""The installers of all hosts."""

from importlib import import_module

from stillroom.hosts.installer import Installer
from stillroom_events.errors import StillroomError
from stillroom_events.hosts import HOSTS


def named(name: str) -> Installer:
    installer: Installer = import_module(f"stillroom.hosts.{name.replace('-', '_')}").INSTALLER
    return installer


def any_wired() -> bool:
    try:
        return any(named(name).hooks.wiring().is_wired for name in HOSTS)
    except StillroomError:
        return True  # Settings that cannot be read may hold hooks.
