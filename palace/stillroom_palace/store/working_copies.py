"""Knowing a working copy again after it has moved or changed its remote, without writing to it or running git."""

import os
import re
import sqlite3
from typing import NamedTuple

from stillroom_events.home.project import common_git_dir

_PREFIX, _APART = "copy:", "\x1f"
_SECOND = 10**9
_TEMPLATE = re.compile(r"(?<![a-z])(?:template|starter|boilerplate|skeleton|scaffold)s?(?![a-z])")


class Birth(NamedTuple):
    """Of a file that git writes once, when it makes a repository. An inode alone is soon used again."""

    at_ns: int
    inode: int

    @classmethod
    def of(cls, directory: str) -> "Birth | None":
        if (git_dir := common_git_dir(directory)) is None:
            return None
        try:
            found = os.stat(os.path.join(git_dir, "description"))
        except OSError:
            return None
        return cls(found.st_mtime_ns, found.st_ino)


class WorkingCopy(NamedTuple):
    birth: Birth
    folder: str
    remote: str

    @property
    def identity(self) -> str:
        return _PREFIX + _APART.join([*map(str, self.birth), self.remote, self.folder])

    def continues(self, earlier: "WorkingCopy") -> bool:
        now, then = self.birth.at_ns, earlier.birth.at_ns
        if self.folder == earlier.folder:
            # An archive keeps whole seconds.
            return now in (then, then - then % _SECOND)
        # A move to another disk changes the inode. So does a copy, but that leaves the original in place.
        is_alike = self.birth == earlier.birth or (now == then and now % _SECOND != 0)
        return is_alike and (self.birth == earlier.birth or not earlier.is_in_place)

    @property
    def is_in_place(self) -> bool:
        return Birth.of(self.folder) == self.birth


def recorded(db: sqlite3.Connection) -> dict[WorkingCopy, str]:
    """Return each working copy as it was last seen, with its wing."""
    found = {}
    for identity, wing in db.execute(f"SELECT identity, wing FROM projects WHERE identity GLOB '{_PREFIX}*'"):
        match identity.removeprefix(_PREFIX).split(_APART, 3):
            case [at, inode, remote, folder] if at.isdecimal() and inode.isdecimal():
                found[WorkingCopy(Birth(int(at), int(inode)), folder, remote)] = wing
    return found


def last_name(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1].casefold()


def is_named_after(folder: str, remote: str) -> bool:
    return last_name(remote) in last_name(folder)


def is_from_template(folder: str, remote: str) -> bool:
    """A template that was cloned under a name of its own is the start of another project."""
    return bool(_TEMPLATE.search(last_name(remote))) and not is_named_after(folder, remote)


def same_remote(one: str, other: str) -> bool:
    """Letter case makes no difference, and an SSH alias such as `work` or `github.com-work` may be any host."""
    (host, _, path), (other_host, _, other_path) = (name.casefold().partition("/") for name in (one, other))
    if not (host and other_host):
        return one == other
    is_alias = any("." not in name or "-" in name.rpartition(".")[2] for name in (host, other_host))
    return path == other_path and (host == other_host or (is_alias and "/" in path))
