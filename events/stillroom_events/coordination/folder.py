"""Finding a project's coordination files, without following a link out of the project."""

from __future__ import annotations

import os

from stillroom_events.errors import StillroomError

NAME = "project-context"
HANDOFF, PROVENANCE = "HANDOFF.md", "PROVENANCE.md"
TIER_1 = ("PROJECT_CONTEXT.md", "GLOSSARY.md", HANDOFF)
TIER_2 = ("STRUCTURE.md", "WAYSOFWORKING.md", PROVENANCE, "EXPERIMENT_JOURNAL.md")


class Folder:
    def __init__(self, root: str, path: str) -> None:
        self.root = root
        self.path = path

    def file(self, name: str) -> str | None:
        """Return a file's real path, or None if it is absent. Raise if it must be left alone."""
        if (found := named(self.path, name)) is None:
            return None
        real = os.path.realpath(found)
        if not is_inside(real, self.root):
            raise StillroomError("it is a link that leaves the project")
        # A cloned repository could otherwise point one at `.env` or at a script.
        if not real.lower().endswith(".md") or not os.path.isfile(real):
            raise StillroomError("it is not a Markdown file")
        return real


def find(project: str) -> Folder | None:
    """Return the nearest coordination folder, from a directory up to the top of its checkout."""
    if not os.path.isabs(project) or not os.path.isdir(project):
        return None
    place = os.path.realpath(project)
    root = checkout(place) or place
    while (path := named(place, NAME)) is None:
        if place == root:
            return None
        place = os.path.dirname(place)
    return Folder(root, path) if os.path.isdir(path) and is_inside(os.path.realpath(path), root) else None


def checkout(directory: str) -> str | None:
    """Return the top of a directory's git checkout. A worktree is a checkout of its own."""
    place = os.path.realpath(directory)
    # A dotfiles repository in the user's home is not a project.
    ends = (os.path.realpath(os.path.expanduser("~")), os.sep)
    while place not in ends:
        if os.path.exists(os.path.join(place, ".git")):
            return place
        place = os.path.dirname(place)
    return None


def named(directory: str, name: str) -> str | None:
    """Return the path of a directory's entry in any letter case, preferring the given one."""
    try:
        found = [entry for entry in os.listdir(directory) if entry.lower() == name.lower()]
    except OSError:
        return None
    return os.path.join(directory, name if name in found else min(found)) if found else None


def is_inside(real_path: str, root: str) -> bool:
    below = os.path.relpath(real_path, root).lower().split(os.sep)
    return os.pardir not in below and ".git" not in below
