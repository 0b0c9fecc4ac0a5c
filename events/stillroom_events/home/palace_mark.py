"""A home's note of which palace it holds. It lies outside the palace's file, so it outlasts the loss of that."""

import os
from contextlib import suppress

from stillroom_events.home import Home, remove, write_atomically

LOST = "the palace that this home held is gone: its file was deleted, emptied or swapped"
REMEDY = (
    "run `stillroom doctor --fix` to go back to a snapshot, or `stillroom restore BACKUP --yes`;"
    " or go on without it by `stillroom doctor --start-afresh`"
)
DAMAGED = (
    "the palace's file is damaged, so memories may be missing; new messages are kept."
    " Run `stillroom doctor --fix` to recover it"
)
_NAME, _DAMAGE = "palace-id", "damaged"


def read(home: Home) -> str | None:
    try:
        with open(home.join(_NAME), errors="replace") as file:
            return file.read().strip() or None
    except FileNotFoundError:
        return None


def write(home: Home, palace_id: str | None) -> None:
    """Make this the home's palace. Without one, the next that is opened will be."""
    clear_damage(home)
    if palace_id:
        write_atomically(home.join(_NAME), palace_id.encode(), durable=True)
    else:
        remove(home.join(_NAME))


def write_if_first(home: Home, palace_id: str) -> None:
    with suppress(OSError):  # A full disk must not keep the palace shut. The next start tries again.
        if read(home) is None:
            write(home, palace_id)


def note_damage(home: Home, fault: str) -> None:
    with suppress(OSError):
        write_atomically(
            home.join(_DAMAGE), f"{os.stat(home.palace).st_ino} {fault}".encode(errors="replace")
        )


def damage(home: Home) -> str | None:
    """Return the fault that the worker met in this very file, and not in one that it has replaced."""
    try:
        with open(home.join(_DAMAGE), errors="replace") as file:
            inode, _, fault = file.read().partition(" ")
        return fault if inode == str(os.stat(home.palace).st_ino) else None
    except OSError:
        return None


def clear_damage(home: Home) -> None:
    remove(home.join(_DAMAGE))


def is_lost(home: Home, found_id: str | None) -> bool:
    """Tell whether the home had another palace than the one found in it, if any was."""
    return read(home) not in (None, found_id)
