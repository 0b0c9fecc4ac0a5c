"""Taking erased text out of the marked sections of coordination files."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from stillroom_events.coordination import folder, sections
from stillroom_events.errors import StillroomError
from stillroom_events.home import file_name
from stillroom_events.home.project import common_git_dir
from stillroom_palace.erasure.order import Order
from stillroom_palace.handoff import markdown
from stillroom_palace.handoff.discretion import words
from stillroom_palace.handoff.rewriting import rewrite
from stillroom_palace.store.queries import turns

_QUOTED = re.compile(r"“.*”")
_KEY = re.compile(r"<!-- ([0-9a-f]{12}) -->")
_DEEPEST = 3


def scrub(db: sqlite3.Connection, order: Order, projects: Iterable[str]) -> list[str]:
    """Once the palace has lost the text, remove the lines that quote it. Return a warning for each file that stays."""
    if order.action == "prune":
        return []
    lines, warnings = _Lines(db, order), []
    for found in {found.path: found for project in projects for found in _folders(project)}.values():
        for name, change in ((folder.HANDOFF, lines.of_handoff), (folder.PROVENANCE, lines.of_provenance)):
            try:
                if path := found.file(name):
                    rewrite(Path(path), change)
            except (StillroomError, OSError) as error:
                problem = getattr(error, "strerror", None) or error
                warnings.append(f"{os.path.join(found.path, name)} may still hold the text: {problem}")
    return warnings


class _Lines:
    def __init__(self, db: sqlite3.Connection, order: Order) -> None:
        self._order = order
        ids = {*order.sessions, *filter(None, [order.session])}
        self._sessions = {file_name(session_id): session_id for session_id in ids}
        self._left = cache(lambda one: " ".join("".join(words(text)) for text in turns.texts(db, one)))

    def of_handoff(self, section: str, newline: str) -> str:
        lead, entries = sections.entries(section)
        return self.of_provenance(lead, newline) + "".join(self._entry(entry, newline) for entry in entries)

    def of_provenance(self, section: str, newline: str) -> str:
        return "".join(line for line in section.splitlines(True) if not self._goes(line, self._author(line)))

    def _entry(self, entry: sections.Entry, newline: str) -> str:
        marker, *body = entry.text.splitlines(True)
        kept = [line for line in body if not self._goes(line, self._sessions.get(entry.session))]
        if kept == body:
            return entry.text
        if not any(line.strip() and not line.startswith("#") for line in kept):
            return ""
        if not entry.edited:
            marker = (
                sections.Entry.new(entry.session, entry.at, "".join(kept)).text.partition("\n")[0] + newline
            )
        return marker + "".join(kept)

    def _author(self, line: str) -> str | None:
        """A decision's key tells which session it is from."""
        if (key := _KEY.search(line)) and (quoted := _QUOTED.search(line)):
            return next(
                (one for one in self._sessions.values() if markdown.key(one, quoted[0]) == key[1]), None
            )
        return None

    def _goes(self, line: str, session_id: str | None) -> bool:
        if self._order.covers(session_id, None, None) and self._order.finds(_KEY.sub("", line)):
            return True
        if session_id is None or not (quoted := _QUOTED.search(line)):
            return False
        pieces = re.split("…|, " if line.startswith(markdown.TOUCHED) else "…", quoted[0])
        return any("".join(words(piece)) not in self._left(session_id) for piece in pieces)


def _folders(project: str) -> Iterator[folder.Folder]:
    """Yield the coordination folders of a project, its subfolders and its worktrees."""
    if not os.path.isabs(project):
        return
    if (git_dir := common_git_dir(project)) is None:
        yield from filter(None, [folder.find(project)])
        return
    tops = [project]
    for pointer in Path(git_dir).glob("worktrees/*/gitdir"):
        with suppress(OSError):
            tops.append(str((pointer.parent / os.fsdecode(pointer.read_bytes().strip())).parent))
    for top in tops:
        for place, below, _ in os.walk(top):
            if folder.NAME in map(str.lower, below) and (found := folder.find(place)):
                yield found
            is_deepest = place.removeprefix(top).count(os.sep) >= _DEEPEST
            below[:] = [
                name for name in below if not (is_deepest or name[0] == "." or name == "node_modules")
            ]
