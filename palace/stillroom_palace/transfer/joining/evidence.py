"""What a wing's tool calls show of the repository that its sessions ran in."""

import os
import re
import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from stillroom_events.home.project import listed_worktrees, outside_worktree
from stillroom_palace.store import entries, wings
from stillroom_palace.store.working_copies import is_from_template, last_name

_GIT = re.compile(r"\bgit (?:--no-pager )?(?:push|pull|fetch|remote|log|commit)\b")
_GOES_ELSEWHERE = re.compile(r"\b(?:cd|pushd|ssh|clone|submodule|upstream)\b| -C |--git-dir|://|\S@\S+:")
_REMOTE = re.compile(r"^(?:To |From |origin\t)(\S+[:/]\S+)(?: \((?:fetch|push)\))?$", re.MULTILINE)
_COMMIT = re.compile(r"^(?:\[\S+ |commit )?((?=\d*[a-f])[0-9a-f]{7})[0-9a-f]{0,33}(?:\]? |$)", re.MULTILINE)
_WORKTREE = re.compile(r"\bgit worktree add((?: +[^\s;&|]+)+)")
_ENOUGH_FOLDERS = 2


@dataclass
class Evidence:
    remote: str | None = None
    commits: set[str] = field(default_factory=set)


def gather(db: sqlite3.Connection, wing: str, folder: str) -> Evidence:
    found, named_by_git, touched = Evidence(), Counter[str](), set[str]()
    below: dict[str, set[str]] = defaultdict(set)
    address = re.compile(
        rf"(?<![\w./-])([\w-]+(?:\.[\w-]+)+/[\w.-]+/{re.escape(last_name(folder))})(?:/v\d+)?/([\w/-]+)", re.I
    )
    for target, text in entries.calls(db, wing):
        if target.startswith(f"{folder}/"):
            touched.add(os.path.dirname(outside_worktree(target).removeprefix(f"{folder}/")))
        if _GIT.search(target) and not _GOES_ELSEWHERE.search(target.partition("\n")[0]):
            named_by_git.update(filter(None, map(wings.remote_name, _REMOTE.findall(text))))
            found.commits.update(_COMMIT.findall(text))
        if f"/{last_name(folder)}/" in text.casefold():
            for remote, path in address.findall(text):
                below[remote].add(path)
    # Code that imports its own folders by an address says where it is published.
    own = [
        remote
        for remote, paths in below.items()
        if sum("/" in path for path in paths & touched) >= _ENOUGH_FOLDERS
    ]
    likeliest = [name for name, count in named_by_git.items() if 2 * count > named_by_git.total()] or own
    if len(likeliest) == 1 and not is_from_template(folder, likeliest[0]):
        found.remote = likeliest[0]
    return found


def worktrees(db: sqlite3.Connection, wing: str, folders: list[str]) -> set[str]:
    """Return the worktrees that git still lists for these folders, or that the wing's sessions added."""
    words = {
        word.strip("'\"")
        for command in entries.targets_holding(db, wing, "git worktree add")
        for arguments in _WORKTREE.findall(command)
        for word in arguments.split()
    }
    found = {os.path.normpath(os.path.join(folder, word)) for folder in folders for word in words}
    return found.union(*map(listed_worktrees, folders))
