"""The mark that `init` ran in this very copy of a project. Without it, nothing is written there."""

from __future__ import annotations

import os

from stillroom_events.coordination.folder import Folder
from stillroom_events.home.project import common_git_dir

_MARK = ".stillroom-init"
_QUOTES = "quote"


def give(folder: Folder, *, quote: bool) -> None:
    place = _places(folder)[0]
    with open(os.path.join(place, _MARK), "w", encoding="ascii") as file:
        file.write(f"{os.stat(place).st_ino} {_QUOTES if quote else ''}\n")


def is_given(folder: Folder) -> bool:
    return bool(_read(folder))


def to_quote(folder: Folder) -> bool:
    """Tell whether the user asked for their own words to go into the files."""
    return _QUOTES in _read(folder)


def _places(folder: Folder) -> list[str]:
    """Git's own folder is never cloned, and a repository's worktrees share it."""
    git_dir = common_git_dir(folder.root)
    return [git_dir, folder.path] if git_dir and os.path.isdir(git_dir) else [folder.path]


def _read(folder: Folder) -> list[str]:
    for place in _places(folder):
        try:
            with open(os.path.join(place, _MARK), encoding="ascii", errors="replace") as file:
                words = file.read(100).split()
        except OSError:
            continue
        # A move keeps a folder's inode, and a copy does not.
        if words[:1] == [str(os.stat(place).st_ino)]:
            return words
    return []
