"""Creating the coordination files from their templates. Nothing that exists is changed."""

from __future__ import annotations

import os

from stillroom_events.coordination import consent, folder
from stillroom_events.errors import StillroomError

_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")


def scaffold(project: str, *, quote: bool = False) -> tuple[str, list[str], list[str]]:
    """Return the coordination folder, and the files created and kept, named from the folder's parent."""
    if not os.path.isdir(project):
        raise StillroomError(f"{project} is not a folder")
    found = folder.find(project) or _new_folder(folder.checkout(project) or os.path.realpath(project))
    top = os.path.dirname(found.path)
    created: list[str] = []
    kept: list[str] = []
    for place, name in [(top, "AGENTS.md"), *((found.path, name) for name in folder.TIER_1 + folder.TIER_2)]:
        existing = folder.named(place, name)
        path = existing or os.path.join(place, name)
        (created if not existing and _create(path) else kept).append(os.path.relpath(path, top))
    consent.give(found, quote=quote)
    return found.path, created, kept


def _new_folder(root: str) -> folder.Folder:
    if not folder.named(root, folder.NAME):
        os.makedirs(os.path.join(root, folder.NAME), exist_ok=True)
    if found := folder.find(root):
        return found
    raise StillroomError(f"{os.path.join(root, folder.NAME)} exists, but is not a folder inside the project")


def _create(path: str) -> bool:
    with open(os.path.join(_TEMPLATES, f"{os.path.basename(path)}.template"), "rb") as template:
        content = template.read()
    try:
        with open(path, "xb") as file:
            file.write(content)
    except FileExistsError:
        return False  # Another session started at the same moment.
    return True
