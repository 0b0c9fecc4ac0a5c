"""The files that a memory rests on and that its project no longer has.

A file counts only if the record shows it in a folder of the project that is here, so a path that was
merely proposed, or that lies in another machine's clone, never does.
"""

import os
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from stillroom_events.home.project import listed_worktrees, outside_worktree
from stillroom_events.operations.recall import Drawer
from stillroom_palace.knowledge.calls import tool_uses
from stillroom_palace.model.entries import Kind
from stillroom_palace.model.quoting import Quotation
from stillroom_palace.store.queries import places, record

_WORD = re.compile(r"[^\s`'\"“”‘’,;:()<>*|=#，。：；（）、]+")
_LIKE_A_PATH = re.compile(r"\w/[\w.\[@]|\w\.[A-Za-z]\w*$")
_MOST_PATHS, _LONGEST_PATH = 20, 300
_MOST_NAMED = 3
# What a tool prints is about its target, whatever else it names.
_PROSE = (Kind.MESSAGE, Kind.NOTE, Kind.PLAN, Kind.FEEDBACK)


@dataclass
class GoneFiles:
    """It keeps what it has seen of the disk, so it serves one call."""

    db: sqlite3.Connection
    _folders: dict[str, list[str]] = field(default_factory=dict)

    def mark(self, drawers: Iterable[Drawer]) -> None:
        for drawer in drawers:
            drawer.gone_files = self.of(drawer.drawer_id, drawer.text)

    def noted(self, quotation: Quotation) -> Quotation:
        if not (gone := self.of(quotation.drawer_id, quotation.text, is_quoted=True)):
            return quotation
        names = ", ".join(gone[:_MOST_NAMED]) + " and more" * (len(gone) > _MOST_NAMED)
        return replace(quotation, speaker=f"{quotation.speaker} ({names} {'are' if gone[1:] else 'is'} gone)")

    def of(self, drawer_id: str, text: str, *, is_quoted: bool = False) -> list[str]:
        """Return the gone files that a drawer is about or that this text of it names, as the project had them."""
        entry = places.of_drawer(self.db, drawer_id)
        if entry is None or not (folders := self._here(entry["wing"])):
            return []
        own = entry["source_file"] if entry["kind"] == Kind.FILE else entry["target"]
        paths = [own] if own and os.path.isabs(own) else []
        if is_quoted or entry["kind"] in _PROSE:
            paths += _paths_in(text)
        return list(dict.fromkeys(filter(None, (self._gone(path, folders) for path in paths))))

    def _here(self, wing: str) -> list[str]:
        if wing not in self._folders:
            self._folders[wing] = list(filter(_is_checked_out, places.folders(self.db, wing)))
        return self._folders[wing]

    def _gone(self, path: str, folders: list[str]) -> str | None:
        for folder in folders:
            recorded = os.path.normpath(os.path.join(folder, path))
            if not recorded.startswith(f"{folder}/"):
                continue
            if not _is_missing(recorded):
                return None
            if not self._was_there(recorded):
                continue
            # It may live on in another clone or worktree, and the reader may be in that one.
            within = outside_worktree(recorded).removeprefix(f"{folder}/")
            checkouts = [*folders, *listed_worktrees(folder)]
            return within if all(_is_missing(os.path.join(each, within)) for each in checkouts) else None
        return None

    def _was_there(self, path: str) -> bool:
        if places.was_read(self.db, path):
            return True
        uses = (tool_uses.around(self.db, record.drawer(self.db, n)) for n in places.edits_of(self.db, path))
        return any(use and use.outcome is tool_uses.Outcome.PASSED for use in uses)


def _paths_in(text: str) -> list[str]:
    words = (word.rstrip(".!?]").lstrip("[@") for word in _WORD.findall(text) if len(word) <= _LONGEST_PATH)
    return list(dict.fromkeys(filter(_LIKE_A_PATH.search, words)))[:_MOST_PATHS]


def _is_checked_out(folder: str) -> bool:
    try:
        with os.scandir(folder) as entries:
            return os.path.isabs(folder) and any(not entry.name.startswith(".") for entry in entries)
    except (OSError, ValueError):
        return False


def _is_missing(path: str) -> bool:
    """What cannot be looked at is not known to be missing."""
    try:
        os.lstat(path)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
