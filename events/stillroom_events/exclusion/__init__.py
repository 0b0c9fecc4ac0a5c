"""Which paths the setting `exclude` covers. An entry that can be read in two ways covers both."""

from __future__ import annotations

import os

from stillroom_events.coordination.folder import checkout
from stillroom_events.home.project import outside_worktree, project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

_MOST_REMEMBERED = 10_000


def is_excluded(path: str, patterns: Sequence[str]) -> bool:
    return bool(patterns) and Exclusion(patterns).covers(path)


class Exclusion:
    def __init__(self, patterns: Sequence[str]) -> None:
        entries = [entry for pattern in patterns for entry in _alternatives(pattern.strip()) if entry]
        self._forms = {_folded(form) for entry in entries for form in _forms(entry)}
        self._globs = [form for form in self._forms if any(wildcard in form for wildcard in "*?[")]
        self._known: dict[str, bool] = {}

    def __bool__(self) -> bool:
        return bool(self._forms)

    def covers(self, path: str) -> bool:
        """Tell whether a path, what it links to or its place in the main checkout is at or below an entry."""
        if not self._forms or not path or "\0" in path:
            return False
        if path not in self._known:
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            self._known[path] = any(map(self._matches, _places(path)))
        return self._known[path]

    def _matches(self, place: str) -> bool:
        place = _folded(place.rstrip("/") + "/")
        if any(place.startswith(form) if form[0] == "/" else f"/{form}" in place for form in self._forms):
            return True
        if not self._globs:
            return False
        from fnmatch import fnmatchcase

        return any(fnmatchcase(place, f"{form}*" if form[0] == "/" else f"*/{form}*") for form in self._globs)


def _places(path: str) -> Iterator[str]:
    yield os.path.normpath(path)
    try:
        real = os.path.realpath(path)
    except ValueError:
        return  # Half a surrogate pair, which no file's name holds.
    yield from (real, outside_worktree(real), root := project_root(path))
    if (top := checkout(real)) and os.path.isfile(os.path.join(top, ".git")):
        yield root + real.removeprefix(top)


def _alternatives(pattern: str) -> list[str]:
    """Spell out a shell's `{a,b}`."""
    inside, closed, after = pattern.partition("}")
    before, opened, choices = inside.rpartition("{")
    if not (opened and closed):
        return [pattern]
    if before.endswith("$") or "," not in choices:
        return [f"{inside}}}{rest}" for rest in _alternatives(after)]
    return [entry for choice in choices.split(",") for entry in _alternatives(before + choice + after)]


def _forms(entry: str) -> Iterator[str]:
    """Yield what an entry may mean, each ending in a slash. One that starts with none matches at any depth."""
    entry = entry.strip("\"'").removeprefix("file://").replace("\\ ", " ").replace("\\", "/")
    if entry.startswith("~") and os.path.expanduser(entry) == entry:
        entry = f"~/{entry[1:]}"
    entry = os.path.normpath(os.path.expanduser(os.path.expandvars(entry)))
    # A variable that is not set here could stand for any folder.
    parts = ["**" if part.startswith("$") else part for part in entry.split("/") if part]
    while parts and parts[-1] in ("*", "**"):
        parts.pop()
    absolute = entry.startswith("/")
    while parts and not absolute and parts[0] in (".", "..", "**"):
        del parts[0]
    for kept in (parts, [part for part in parts if part != "**"]):
        form = "/".join(kept)
        yield f"/{form}/" if absolute and form else f"{form}/"
        if absolute:
            yield os.path.realpath(f"/{form}").rstrip("/") + "/"


def _folded(text: str) -> str:
    """Some file systems ignore letter case, and how an accent is composed."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", text).casefold()
