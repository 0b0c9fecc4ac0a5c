"""Recovering a session's project, for hosts that record only a hash or a slug of its path."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from stillroom_palace.model.entries import Content, Kind, Skip, well_formed


def recorded(directory: object) -> str | None:
    """Return a recorded folder, if it can be one."""
    usable = isinstance(directory, str) and directory.strip() and "\0" not in directory
    return well_formed(str(directory)) if usable else None


def slug(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def folder_with_slug(wanted: str, below: str = "/") -> str | None:
    """Find the folder on this machine. A slug alone cannot tell `a/b` from `a-b`."""
    if not (wanted := slug(wanted)):
        return None
    with suppress(OSError):
        for name in sorted(os.listdir(below)):
            own, folder = slug(name), os.path.join(below, name)
            if not own or not f"{wanted}-".startswith(f"{own}-") or not os.path.isdir(folder):
                continue
            if found := folder if own == wanted else folder_with_slug(wanted[len(own) :], folder):
                return recorded(found)
    return None


def from_tool_calls(contents: Iterable[Content | Skip], is_project: Callable[[str], bool]) -> str | None:
    """Return the folder above a touched file that passes the test, or else the one that holds every edit."""
    edited: str | None = None
    for content in contents:
        if isinstance(content, Skip) or not content.target or not content.target.startswith("/"):
            continue
        path = PurePosixPath(content.target)
        if found := next(filter(is_project, map(str, (path, *path.parents))), None):
            return recorded(found)
        if content.kind is Kind.EDIT:
            edited = os.path.commonpath([edited or path.parent, path.parent])
    return None if edited == "/" else recorded(edited)
