"""Which wing a project has. It follows from the git remote or the folder, never from content."""

import configparser
import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from stillroom_events.masking import mask
from stillroom_events.project import ELSEWHERE, NO_PROJECT, common_git_dir, project_root
from stillroom_palace.entries import well_formed

GENERAL = "general"
# The scheme and any credentials go, so that one repository is the same over ssh and https.
_REMOTE = re.compile(r"(?:[a-z+]+://)?(?:.*@)?(?P<host>[^/:]*)(?::\d+(?=/))?[:/]+(?P<path>.+?)(?:\.git)?/*")
_OVER_HTTP = re.compile(r"(?:git\+)?https?://", re.IGNORECASE)
_LONGEST_URL = 2000
_PAST = "past"
# It steps from one wing to the next, where DISTINCT would read every entry.
_WINGS = """
    WITH RECURSIVE found (wing) AS (
        SELECT min(wing) FROM entries
        UNION SELECT (SELECT min(wing) FROM entries WHERE wing > found.wing) FROM found
    )
    SELECT wing FROM found UNION SELECT wing FROM projects
"""


@dataclass(frozen=True)
class _Project:
    folder: str
    remote: str | None
    # The remote is from a session's record, and the folder may since have been put to another use.
    is_past: bool = False

    @classmethod
    def at(cls, directory: str, recorded_remote: str | None = None) -> "_Project":
        if directory.startswith(ELSEWHERE):
            with suppress(ValueError, RecursionError):
                match json.loads(directory.removeprefix(ELSEWHERE)):
                    case [str(folder), str(remote), *marks]:
                        return cls(well_formed(folder), well_formed(remote) or None, _PAST in marks)
        root, own = project_root(directory), _remote(directory)
        recorded = recorded_remote and remote_name(recorded_remote)
        if not recorded or recorded == own or (own and os.path.isdir(directory)):
            return cls(well_formed(root), own)
        # A repository above a folder that is gone is another project.
        return cls(well_formed(directory if own else root), recorded, is_past=True)

    @property
    def identities(self) -> list[str]:
        return [f"folder:{self.folder}", *([f"remote:{self.remote}"] if self.remote else [])]


def portable(directory: str, recorded_remote: str | None = None) -> str:
    """Return a stand-in for a project's folder, from which a machine without that folder finds its wing."""
    if directory == NO_PROJECT:
        return directory
    project = _Project.at(directory, recorded_remote)
    marks = [_PAST] if project.is_past else []
    return ELSEWHERE + json.dumps([project.folder, project.remote or "", *marks])


def find(db: sqlite3.Connection, directory: str) -> str | None:
    """Return the project's wing: its own, or else one that nobody has claimed and that bears its name."""
    if directory == NO_PROJECT:
        return None
    project = _Project.at(directory)
    if known := _known(db, project):
        return known
    name = _free_name(db, project)
    return name if exists(db, name) else None


def claimed(db: sqlite3.Connection, directory: str) -> str | None:
    """Return the wing that the project has been assigned, if any."""
    return _known(db, _Project.at(directory))


def identities(directory: str) -> list[str]:
    """Return what a project is known by: its main checkout's folder, and any remote."""
    return _Project.at(directory).identities


def assign(db: sqlite3.Connection, directory: str, recorded_remote: str | None = None) -> str:
    if directory == NO_PROJECT:
        return GENERAL
    project = _Project.at(directory, recorded_remote)
    wing = _known(db, project) or _free_name(db, project)
    db.executemany(
        "INSERT INTO projects VALUES (?, ?)"
        " ON CONFLICT DO UPDATE SET wing = excluded.wing WHERE wing != excluded.wing AND NOT ?",
        [(identity, wing, project.is_past) for identity in project.identities],
    )
    return wing


def folders(db: sqlite3.Connection) -> list[str]:
    rows = db.execute("SELECT identity FROM projects WHERE identity LIKE 'folder:%'")
    return [identity.removeprefix("folder:") for (identity,) in rows]


def folders_by_wing(db: sqlite3.Connection) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for identity, wing in db.execute("SELECT identity, wing FROM projects WHERE identity LIKE 'folder:%'"):
        found.setdefault(wing, []).append(identity.removeprefix("folder:"))
    return found


def exists(db: sqlite3.Connection, wing: str) -> bool:
    return db.execute("SELECT 1 FROM entries WHERE wing = ?", (wing,)).fetchone() is not None


def spelled(db: sqlite3.Connection, name: str) -> str | None:
    """Return the wing of that name, or else one that differs only in case or in `-`, `_` and spaces."""
    if exists(db, name):
        return name
    alike = re.compile(spellings(name), re.IGNORECASE)
    ours: list[str] = [wing for (wing,) in db.execute(_WINGS) if wing and alike.fullmatch(wing)]
    return name if name in ours else next(iter(ours), None)


def spellings(name: str) -> str:
    return "[-_ ]".join(map(re.escape, re.split("[-_ ]", name)))


def by_source_file(db: sqlite3.Connection) -> Iterator[tuple[str, str]]:
    """Yield each file that entries came from, with each wing that they lie in. This reads every entry."""
    yield from db.execute("SELECT DISTINCT source_file, wing FROM entries WHERE source_file IS NOT NULL")


def remote_name(url: str) -> str | None:
    """Return a remote as `host/path`, without any credentials."""
    url = url.strip()
    address, *query = re.split("[?#]", url, maxsplit=1) if _OVER_HTTP.match(url) else [url]
    # With an `@` after the `?`, there is no telling which part is the password.
    if len(url) > _LONGEST_URL or "\n" in url or url.startswith(".") or "@" in "".join(query):
        return None
    match = _REMOTE.fullmatch(address)
    return mask(well_formed(f"{match['host'].lower()}/{match['path']}")) if match else None


def unknown(wing: str) -> str:
    return f"there is no wing {wing!r}; `stillroom status` lists them"


def _known(db: sqlite3.Connection, project: _Project) -> str | None:
    by_folder, *by_remote = (
        db.execute("SELECT wing FROM projects WHERE identity = ?", (identity,)).fetchone()
        for identity in project.identities
    )
    if by_remote and by_remote[0]:
        return str(by_remote[0][0])
    if by_folder is None:
        return None
    # A repository that gains its first remote keeps its wing. Another one cloned into its place does not.
    other_remote = "SELECT 1 FROM projects WHERE wing = ? AND identity LIKE 'remote:%'"
    replaced = project.remote and db.execute(other_remote, (by_folder[0],)).fetchone()
    return None if replaced else str(by_folder[0])


def _free_name(db: sqlite3.Connection, project: _Project) -> str:
    """Return the shortest ending of the project's path that no other project goes by."""
    parts = [part for part in re.split(r"[/\\]", project.remote or project.folder) if part] or [GENERAL]
    taken = {wing for (wing,) in db.execute("SELECT wing FROM projects")}
    endings = ["-".join(parts[-length:]) for length in range(1, len(parts) + 1)]
    numbered = [f"{endings[-1]}-{number}" for number in range(2, len(taken) + 3)]
    name = next(name for name in endings + numbered if name not in taken)
    # Notes may have been filed for the project before it was seen, under a name that someone typed.
    return alike if (alike := spelled(db, name)) and alike not in taken else name


def _remote(directory: str) -> str | None:
    if (git_dir := common_git_dir(directory)) is None:
        return None
    config = configparser.ConfigParser(strict=False, interpolation=None, allow_no_value=True)
    try:
        with open(os.path.join(git_dir, "config"), encoding="utf-8-sig", errors="replace") as file:
            config.read_file(line.strip() for line in file)
    except (OSError, configparser.Error):
        return None
    url = (config.get('remote "origin"', "url", fallback=None) or "").strip('"')
    if url.startswith("."):
        url = os.path.normpath(os.path.join(project_root(directory), url))
    return remote_name(url)
