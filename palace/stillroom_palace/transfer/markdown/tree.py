"""Telling a Markdown palace from a project, and its pages from its other files."""

import os
from collections.abc import Iterator
from pathlib import Path

from stillroom_palace.transfer.files import selection
from stillroom_palace.transfer.jsonl.folder import MARKER
from stillroom_palace.transfer.markdown import names

HALL_FILES = {f"{hall}.md" for hall in names.HALLS}
NOT_A_PAGE = "unknown_format"
_PAGES = (".md", ".markdown", ".txt")
# What people keep beside their notes. Anything else is taken for a project's code.
_ATTACHMENTS = ("", *".png .jpg .jpeg .gif .svg .webp .pdf .csv .canvas .base".split())


def is_palace(root: Path) -> bool:
    if (root / MARKER).is_file():
        return True
    if not has_layout(root):
        return False
    # A folder called `drawers` proves little, and a repository may hold anything.
    if not (root / ".git").exists() and any(map(_is_hall_or_closet, pages(root / "wings"))):
        return True
    return not any(reason == NOT_A_PAGE and _is_code(path) for path, reason in walk(root))


def has_layout(root: Path) -> bool:
    wings = root / "wings"
    if not wings.is_dir() or wings.is_symlink():
        return False
    return any(_is_hall_or_closet(page) or page.parent.name == "drawers" for page in pages(wings))


def pages(folder: Path) -> Iterator[Path]:
    return (path for path, reason in walk(folder) if reason is None)


def walk(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """Yield a folder's files and then its folders', each with the reason if it is no page. No link is followed."""
    try:
        with os.scandir(folder) as found:
            children = sorted(
                (child.is_dir(follow_symlinks=False), child.name, child.is_symlink()) for child in found
            )
    except OSError:
        yield folder, "unreadable"
        return
    for is_folder, name, is_link in children:
        path = folder / name
        if name == ".git" or name.startswith(".stillroom-"):
            continue
        if is_link:
            yield path, "symlink"
        elif not is_folder:
            yield path, _reason(path)
        elif name.startswith(".") or name == "node_modules":
            yield path, selection.IGNORED
        else:
            yield from walk(path)


def _reason(file: Path) -> str | None:
    suffix = file.suffix.lower()
    # An export names its files after their words, which may be any.
    if suffix != ".md" and selection.is_secret(file):
        return "secret_file"
    return None if suffix in _PAGES and not file.name.startswith(".") and file.is_file() else NOT_A_PAGE


def _is_hall_or_closet(page: Path) -> bool:
    return page.name.lower() in (names.CLOSET, *HALL_FILES)


def _is_code(file: Path) -> bool:
    return not file.name.startswith(".") and file.suffix.lower() not in _ATTACHMENTS
