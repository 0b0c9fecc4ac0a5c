"""Which project a directory belongs to, read from the file system without running git."""

from __future__ import annotations

import os

# The project of a caller that is in none. No folder can have this path.
NO_PROJECT = os.devnull
# Opens the name of a project whose folder is not looked at, as in a parcel.
ELSEWHERE = "elsewhere:"
_WORKTREE_FOLDERS = ("/.claude/worktrees/", "/.worktrees/")


def common_git_dir(directory: str) -> str | None:
    """Return the git folder that a repository, its subfolders and its worktrees all share."""
    if (own := _git_dir(directory)) is None:
        return None
    common = _first_line(os.path.join(own, "commondir"))
    return os.path.realpath(os.path.join(own, common)) if common else own


def current_branch(directory: str) -> str | None:
    """Return the branch that is checked out, or None outside a repository and on a detached HEAD."""
    own = _git_dir(directory)
    branch = own and _first_line(os.path.join(own, "HEAD")).partition("ref: refs/heads/")[2]
    # A repository that keeps its refs in a reftable has this placeholder in HEAD.
    return branch if branch and branch != ".invalid" and branch.isprintable() else None


def _git_dir(directory: str) -> str | None:
    if not os.path.isabs(directory):
        return None
    start = folder = os.path.realpath(directory)
    user_home = os.path.realpath(os.path.expanduser("~"))
    # A dotfiles repository in the user's home must not swallow every project below it.
    while folder == start or folder != user_home:
        marker = os.path.join(folder, ".git")
        if os.path.isdir(marker):
            return marker
        if pointer := _first_line(marker):
            return os.path.realpath(os.path.join(folder, pointer.removeprefix("gitdir:").strip()))
        if folder == (folder := os.path.dirname(folder)):
            break
    return None


def project_root(directory: str) -> str:
    """Return the main checkout of a directory's repository, or else the directory itself."""
    if git_dir := common_git_dir(directory):
        return git_dir.removesuffix("/.git")
    # The worktree of an old transcript is often gone, but its path still names the project.
    for folder in _WORKTREE_FOLDERS:
        directory = directory.partition(folder)[0]
    return os.path.realpath(directory) if os.path.isabs(directory) else directory


def superproject(directory: str) -> str:
    """Return the outermost repository that has this folder in a submodule, or else the folder itself."""
    parent, inside, below = (common_git_dir(directory) or "").partition("/.git/")
    return parent if inside and "modules" in below.split("/")[:3] else directory


def listed_worktrees(directory: str) -> list[str]:
    """Return the folders of a repository's linked worktrees, with deleted ones that git has yet to prune."""
    if (git_dir := common_git_dir(directory)) is None:
        return []
    try:
        notes = [entry.path for entry in os.scandir(os.path.join(git_dir, "worktrees"))]
    except OSError:
        return []
    pointers = ((note, _first_line(os.path.join(note, "gitdir"))) for note in notes)
    return [os.path.dirname(os.path.realpath(os.path.join(note, path))) for note, path in pointers if path]


def outside_worktree(path: str) -> str:
    """Return where a file of a worktree inside its project lies in the main checkout."""
    for folder in _WORKTREE_FOLDERS:
        project, _, below = path.partition(folder)
        if inner := below.partition("/")[2]:
            path = f"{project}/{inner}"
    return path


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return ""
