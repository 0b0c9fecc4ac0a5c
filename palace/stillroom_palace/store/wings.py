"""Which wing a project has. It follows from the working copy, its git remote or its folder."""

import configparser
import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from stillroom_events.errors import StillroomError
from stillroom_events.home.project import (
    ELSEWHERE,
    NO_PROJECT,
    common_git_dir,
    listed_worktrees,
    project_root,
    superproject,
)
from stillroom_events.masking import mask
from stillroom_palace.model.entries import well_formed
from stillroom_palace.store import former_wings, working_copies
from stillroom_palace.store.working_copies import Birth, WorkingCopy, is_named_after, last_name, same_remote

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
    birth: Birth | None = None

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
            is_own = own and not working_copies.is_from_template(root, own)
            return cls(well_formed(root), own if is_own else None, birth=Birth.of(directory))
        # A repository above a folder that is gone is another project.
        return cls(well_formed(directory if own else root), recorded, is_past=True)

    @classmethod
    def of(cls, db: sqlite3.Connection, directory: str, recorded_remote: str | None = None) -> "_Project":
        """A submodule belongs with its parent, unless it has been given a wing of its own."""
        project, parent = cls.at(directory, recorded_remote), superproject(directory)
        return project if parent == directory or _wing_of(db, f"folder:{project.folder}") else cls.at(parent)

    @property
    def copy(self) -> WorkingCopy | None:
        return WorkingCopy(self.birth, self.folder, self.remote or "") if self.birth else None

    @property
    def identities(self) -> list[str]:
        return [f"folder:{self.folder}", *([f"remote:{self.remote}"] if self.remote else [])]


def find(db: sqlite3.Connection, directory: str) -> str | None:
    """Return the project's wing: its own, or else one that nobody has claimed and that bears its name."""
    if directory == NO_PROJECT:
        return None
    project = _Project.of(db, directory)
    if known := _known(db, project):
        return known
    name = _free_name(db, project)
    return name if exists(db, name) else None


def claimed(db: sqlite3.Connection, directory: str) -> str | None:
    """Return the wing that the project has been assigned, if any."""
    return _known(db, _Project.of(db, directory))


def identities(directory: str) -> list[str]:
    """Return what a project is known by: its main checkout's folder, and any remote."""
    return _Project.at(directory).identities


def assign(db: sqlite3.Connection, directory: str, recorded_remote: str | None = None) -> str:
    if directory == NO_PROJECT:
        return GENERAL
    project = _Project.of(db, directory, recorded_remote)
    wing = _known(db, project) or _free_name(db, project)
    _note(db, project, wing)
    return wing


def tie(db: sqlite3.Connection, directory: str, wing: str) -> str:
    """Give this working copy a wing, whatever other clones have, and return its folder."""
    if directory == NO_PROJECT:
        raise StillroomError("run this in the project's folder")
    project = _Project.at(directory)
    _note(db, project, wing)
    if not project.birth:
        put(db, f"tied:{project.folder}", wing)
    return project.folder


def note_remote(db: sqlite3.Connection, remote: str, wing: str) -> None:
    db.execute("INSERT OR IGNORE INTO projects VALUES (?, ?)", (f"remote:{remote}", wing))


def noted(db: sqlite3.Connection, prefix: str) -> dict[str, str]:
    """Return the identities of one kind without their prefix, each with its wing."""
    rows = db.execute("SELECT identity, wing FROM projects WHERE identity GLOB ?", (f"{prefix}*",))
    return {identity.removeprefix(prefix): wing for identity, wing in rows}


def _by_wing(db: sqlite3.Connection, prefix: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, wing in noted(db, prefix).items():
        found.setdefault(wing, []).append(name)
    return found


def remotes_by_wing(db: sqlite3.Connection) -> dict[str, list[str]]:
    return _by_wing(db, "remote:")


def folders_by_wing(db: sqlite3.Connection) -> dict[str, list[str]]:
    return _by_wing(db, "folder:")


def folders(db: sqlite3.Connection) -> list[str]:
    return list(noted(db, "folder:"))


def exists(db: sqlite3.Connection, wing: str) -> bool:
    return db.execute("SELECT 1 FROM entries WHERE wing = ?", (wing,)).fetchone() is not None


def spelled(db: sqlite3.Connection, name: str) -> str | None:
    """Return the wing of that name, or else one that differs only in case or in `-`, `_` and spaces."""
    if exists(db, name := former_wings.current(db, name)):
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


def _wing_of(db: sqlite3.Connection, identity: str) -> str | None:
    row = db.execute("SELECT wing FROM projects WHERE identity = ?", (identity,)).fetchone()
    return str(row[0]) if row else None


def put(db: sqlite3.Connection, identity: str, wing: str) -> None:
    if _wing_of(db, identity) != wing:
        db.execute("INSERT OR REPLACE INTO projects VALUES (?, ?)", (identity, wing))


def drop(db: sqlite3.Connection, identity: str) -> None:
    db.execute("DELETE FROM projects WHERE identity = ?", (identity,))


def _note(db: sqlite3.Connection, project: _Project, wing: str) -> None:
    if not (project.is_past and _wing_of(db, f"folder:{project.folder}")):
        put(db, f"folder:{project.folder}", wing)
    if copy := project.copy:
        for earlier, its_wing in working_copies.recorded(db).items():
            if earlier != copy and copy.continues(earlier):
                drop(db, earlier.identity)
                if its_wing == wing and _has_left(copy, earlier):
                    # The next clone of what this one started from is another project.
                    left = (f"remote:{earlier.remote}", wing)
                    db.execute("DELETE FROM projects WHERE identity = ? AND wing = ?", left)
        put(db, copy.identity, wing)
        for worktree in listed_worktrees(project.folder):
            put(db, f"worktree:{well_formed(worktree)}", wing)
    if project.remote:
        note_remote(db, project.remote, wing)


def _has_left(copy: WorkingCopy, earlier: WorkingCopy) -> bool:
    """Tell whether it only started from its earlier remote, whose name it has in neither folder nor remote."""
    is_renamed = last_name(copy.remote) != last_name(earlier.remote)
    return is_renamed and not is_named_after(earlier.folder, earlier.remote)


def _known(db: sqlite3.Connection, project: _Project) -> str | None:
    copy = project.copy
    if not copy and not project.is_past and (tied := _wing_of(db, f"tied:{project.folder}")):
        return tied
    copies = working_copies.recorded(db) if copy else {}
    for earlier, wing in copies.items():
        if copy and copy.continues(earlier):
            others = (other for other in copies if other != earlier and copies[other] == wing)
            stay = (other.remote == earlier.remote and other.is_in_place for other in others)
            return _by_remote(db, project) if _has_left(copy, earlier) and any(stay) else wing
    if by_remote := _by_remote(db, project):
        return by_remote
    if any(earlier.folder == project.folder for earlier in copies):
        return None
    if (by_folder := _wing_of(db, f"folder:{project.folder}")) is None:
        return None if os.path.isdir(project.folder) else _of_deleted_worktree(db, project.folder)
    # A repository that gains its first remote keeps its wing. Another one cloned into its place does not.
    if not project.remote or by_folder not in remotes_by_wing(db):
        return by_folder
    since = "SELECT 1 FROM entries WHERE wing = ? AND authored_at > ?"
    was_there = project.birth and db.execute(since, (by_folder, project.birth.at_ns / 1e9)).fetchone()
    return by_folder if was_there else None


def _by_remote(db: sqlite3.Connection, project: _Project) -> str | None:
    if not (remote := project.remote):
        return None
    if exact := _wing_of(db, f"remote:{remote}"):
        return exact
    alike = [
        wing for wing, names in remotes_by_wing(db).items() if any(same_remote(remote, n) for n in names)
    ]
    return alike[0] if len(alike) == 1 else None


def _of_deleted_worktree(db: sqlite3.Connection, folder: str) -> str | None:
    while not (wing := _wing_of(db, f"worktree:{folder}")) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return wing


def _free_name(db: sqlite3.Connection, project: _Project) -> str:
    """Return the shortest ending of the project's path that no other project goes by."""
    parts = [part for part in re.split(r"[/\\]", project.remote or project.folder) if part] or [GENERAL]
    taken = {wing for (wing,) in db.execute("SELECT wing FROM projects")} | set(former_wings.successors(db))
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
