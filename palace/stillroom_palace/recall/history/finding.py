"""Finding the tasks behind a file, a folder, a line or a commit."""

import math
import os
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from stillroom_events.errors import NotFound, StillroomError
from stillroom_events.ids import NAMED
from stillroom_events.operations.history import Edit, History, Story
from stillroom_palace.knowledge.calls import changes
from stillroom_palace.knowledge.tasks import reading
from stillroom_palace.knowledge.tasks.splitting import Task
from stillroom_palace.recall.history import git, lines
from stillroom_palace.recall.history.telling import Session, is_absolute, roots, within
from stillroom_palace.store.drawers import iso
from stillroom_palace.store.queries import work
from stillroom_palace.store.queries.record import moment

_LINE = re.compile(r"(.+?):(\d{1,9})(?::\d+)?:?")
_LINES = re.compile(r".+:\d+[-,]\d+")
_HASH = re.compile(r"[0-9a-f]{4,64}", re.I)
_SHORT_HASH = 7
# The longest that a commit's checks are taken to run, and how far git's clock and a transcript's may differ.
_CHECKS_S, _SLACK_S = 1800, 2
# For each of a commit's files, this many of the last tasks are compared with it.
_COMPARED = 10


@dataclass(frozen=True)
class _Found:
    session: Session
    task: Task
    # Those that were asked about.
    edits: list[sqlite3.Row]

    @property
    def at(self) -> tuple[float, int]:
        return moment(self.edits[-1] if self.edits else self.task.opening)


def history(db: sqlite3.Connection, wing: str, folder: str, request: History) -> Story:
    """`folder` is where the caller stands."""
    finder, target = _Finder(db, wing, folder), request.target
    kind: Literal["path", "line", "commit"] = "path"
    path: str | None = finder.place(target)
    found = finder.changing(finder.place(target), request.limit + 1)
    if not found and not os.path.lexists(finder.on_disk(target)):
        if line := _LINE.fullmatch(target):
            kind, path = "line", finder.place(line[1])
            found, target = finder.writing(line[1], int(line[2])), f"{path}:{line[2]}"
        elif (revision := git.revision(folder, target)) or _HASH.fullmatch(target):
            kind, path, found = "commit", None, finder.behind(target.lower(), revision)
        elif _LINES.fullmatch(target):
            raise StillroomError(f"{target!r} is a range; give one line")
        elif ending := finder.ending_in(target):
            path, found = ending, finder.changing(ending, request.limit + 1)
    tasks = []
    for each in found[: request.limit]:
        tasks.append(task := each.session.tell(each.task, each.edits if path else ()))
        if request.edits:
            task.edits = list(finder.edits(each, path))
    target = path if path and kind == "path" else target
    return Story(wing=wing, target=target, kind=kind, tasks=tasks, more=len(found) > request.limit)


def _covers(wanted: str, path: str) -> bool:
    return not is_absolute(path) if wanted == "." else f"{path}/".startswith(f"{wanted.rstrip('/')}/")


class _Finder:
    def __init__(self, db: sqlite3.Connection, wing: str, folder: str) -> None:
        self._db, self._wing, self._folder = db, wing, folder
        self._roots = roots(db, wing)
        self._checkout = _checkout(folder, self._roots)
        self._sessions: dict[str, Session] = {}

    def _session(self, session_id: str) -> Session:
        if session_id not in self._sessions:
            self._sessions[session_id] = Session(self._db, self._wing, session_id, self._roots)
        return self._sessions[session_id]

    def on_disk(self, typed: str) -> str:
        return os.path.join(self._folder, os.path.expanduser(typed) if typed.startswith("~/") else typed)

    def place(self, typed: str) -> str:
        whole = typed if is_absolute(typed.replace("\\", "/")) else self.on_disk(typed)
        folders = [self._checkout, *self._roots]
        if is_absolute(place := within(whole, folders)) and os.path.exists(whole):
            # The way to the project may lead through a link.
            return real if not is_absolute(real := within(os.path.realpath(whole), folders)) else place
        return place

    def _is_about(self, session: Session, recorded: str, wanted: str | None) -> bool:
        return not wanted or _covers(wanted, session.place(recorded)) or _covers(wanted, recorded)

    def changing(self, wanted: str, most: int | None = None, until: float = math.inf) -> list[_Found]:
        """Return the tasks that changed a file or folder, the latest to do so first."""
        found: list[_Found] = []
        read = set()
        name = "" if wanted == "." else wanted.rpartition("/")[2]

        def touches(session: Session, edit: sqlite3.Row) -> bool:
            paths = changes.paths(self._db, edit)
            return any(name in path and self._is_about(session, path, wanted) for path in paths)

        for session_id, at in work.editing(self._db, self._wing, name, until):
            if session_id in read:
                continue
            if most and len(found) >= most and at < found[most - 1].at[0]:
                break
            read.add(session_id)
            session = self._session(session_id)
            for task in session.tasks:
                made = (edit for edit in task.edits if edit["authored_at"] <= until)
                if edits := [edit for edit in made if touches(session, edit)]:
                    found.append(_Found(session, task, edits))
            found.sort(key=lambda each: each.at, reverse=True)
        return found[:most]

    def ending_in(self, typed: str) -> str | None:
        """Return the one changed file whose path ends like this."""
        end = "/" + typed.replace("\\", "/")
        targets = work.edited(self._db, self._wing, end.rpartition("/")[2])
        places = {self._session(session_id).place(target) for session_id, target in targets}
        fitting = sorted(place for place in places if f"/{place}".endswith(end) and not is_absolute(place))
        if len(fitting) > 1:
            named = ", ".join(fitting[:NAMED]) + " and more" * (len(fitting) > NAMED)
            raise StillroomError(f"more than one file ends in {typed!r}: {named}")
        return fitting[0] if fitting else None

    def _changes(self, found: _Found, wanted: str | None) -> Iterator[tuple[sqlite3.Row, changes.Change]]:
        for edit in found.edits:
            for change in changes.of(self._db, edit):
                if self._is_about(found.session, change.path, wanted):
                    yield edit, change

    def edits(self, found: _Found, wanted: str | None) -> Iterator[Edit]:
        for edit, change in self._changes(found, wanted):
            yield Edit(
                drawer_id=edit["drawer_id"],
                path=found.session.place(change.path),
                authored_at=iso(edit["authored_at"]),
                old=change.old,
                new=change.new,
                rewound=edit["rewound"],
            )

    def writing(self, typed: str, number: int) -> list[_Found]:
        """Return the task that wrote a line, as the caller's checkout has it now."""
        place = self.place(typed)
        file = os.path.realpath(os.path.join(self._checkout, place))
        if not (file.startswith(os.path.join(self._checkout, "")) and os.path.isfile(file)):
            raise NotFound(f"this checkout has no file {place!r}; leave out the line to see its history")
        made = [(each, *pair) for each in self.changing(place) for pair in self._changes(each, place)]
        if not made:
            return []  # So a caller can have no file opened but those that the record already shows.
        made.sort(key=lambda one: (not one[1]["rewound"], moment(one[1])))
        nth = lines.writer(lines.read(file, number), [change for _, _, change in made])
        return [] if nth is None else [_Found(made[nth][0].session, made[nth][0].task, [made[nth][1]])]

    def behind(self, name: str, revision: git.Revision | None) -> list[_Found]:
        """Return the tasks that made a commit: by its hash, by when it was first made, or by its lines."""
        name, at = (revision.hash, revision.authored_at) if revision else (name, -math.inf)
        sessions = work.printing(self._db, self._wing, f" {name[:_SHORT_HASH]}")
        sessions += work.calling(self._db, self._wing, at - _CHECKS_S, at + _SLACK_S)

        def is_it(commit: reading.Commit) -> bool:
            is_named = commit.hash and (commit.hash.startswith(name) or name.startswith(commit.hash))
            return bool(is_named) or commit.called_at - _SLACK_S <= at <= commit.done_at + _SLACK_S

        making = [
            _Found(session, task, task.edits)
            for session in map(self._session, dict.fromkeys(sessions))
            for task in session.tasks
            if any(map(is_it, reading.commits(self._db, task)))
        ]
        held = self._in_lines(revision) if revision else ()
        found = {each.task.opening["id"]: each for each in [*held, *making]}
        # A task that only made the commit says less than those whose work it holds.
        worked = [each for each in found.values() if each.edits]
        return sorted(worked or found.values(), key=lambda each: each.at, reverse=True)

    def _in_lines(self, revision: git.Revision) -> Iterator[_Found]:
        for path, added in revision.added.items():
            unclaimed = set(filter(lines.is_telling, added))
            for each in self.changing(path, _COMPARED, revision.committed_at + _SLACK_S):
                wrote = {line for _, change in self._changes(each, path) for line in changes.added(change)}
                wrote = set(filter(lines.is_telling, wrote))
                if wrote & unclaimed and len(wrote & added) * 2 >= min(len(wrote), len(unclaimed)):
                    unclaimed -= wrote
                    yield _Found(each.session, each.task, each.task.edits)


def _checkout(folder: str, known: list[str]) -> str:
    """Return the top of the clone or worktree that holds a folder, or else the folder."""
    top = start = os.path.realpath(folder)
    while top not in known and not os.path.exists(os.path.join(top, ".git")):
        if top == (top := os.path.dirname(top)) or top == os.path.expanduser("~"):
            return start
    return top
