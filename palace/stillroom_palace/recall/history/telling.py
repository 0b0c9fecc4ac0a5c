"""A session's tasks as they are told, with paths that are the same in every clone and worktree."""

import posixpath
import re
import shlex
import sqlite3
from collections.abc import Iterable, Sequence
from functools import cached_property

from stillroom_events.home.project import outside_worktree
from stillroom_events.hosts import RESUME
from stillroom_events.operations import history as told
from stillroom_palace.knowledge.calls import changes
from stillroom_palace.knowledge.language.small_talk import is_small_talk, is_substantial
from stillroom_palace.knowledge.tasks import reading
from stillroom_palace.knowledge.tasks.splitting import Task, leans
from stillroom_palace.model.entries import Kind
from stillroom_palace.store import wings
from stillroom_palace.store.drawers import iso
from stillroom_palace.store.queries import places, record, work
from stillroom_palace.store.queries.record import moment

_BRIEF_CHARS = 300
_REQUEST_PARTS = 2
_ANSWERS_TRIED = 4
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


def roots(db: sqlite3.Connection, wing: str) -> list[str]:
    """Return the folders of a wing's clones and worktrees, the longest first."""
    worktrees = [folder for folder, its_wing in wings.noted(db, "worktree:").items() if its_wing == wing]
    return sorted([*places.folders(db, wing), *worktrees], key=len, reverse=True)


def within(path: str, folders: Iterable[str]) -> str:
    """Return a path relative to the first of these folders that holds it, or else whole."""
    path = posixpath.normpath(path.replace("\\", "/"))
    for folder in folders:
        root = folder.replace("\\", "/").rstrip("/")
        if f"{path}/".startswith(f"{root}/"):
            return outside_worktree(path[len(root) :])[1:] or "."
    return path


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def _brief(text: str) -> str:
    line = " ".join(text[: _BRIEF_CHARS * 2].split())
    return line if len(line) <= _BRIEF_CHARS else f"{line[:_BRIEF_CHARS].rsplit(' ', 1)[0]} […]"


class Session:
    def __init__(self, db: sqlite3.Connection, wing: str, session_id: str, folders: Sequence[str]) -> None:
        self._db, self.wing, self.id = db, wing, session_id
        self.host, self.folder = work.source(db, session_id)
        self._folders = [*folders, *filter(None, [self.folder])]
        self._places: dict[str, str] = {}

    @cached_property
    def tasks(self) -> list[Task]:
        return reading.of_session(self._db, self.wing, self.id)

    def place(self, path: str) -> str:
        if path not in self._places:
            is_whole = is_absolute(path.replace("\\", "/")) or not self.folder
            self._places[path] = within(path if is_whole else f"{self.folder}/{path}", self._folders)
        return self._places[path]

    def files(self, edits: Iterable[sqlite3.Row]) -> list[str]:
        return list(dict.fromkeys(self.place(p) for edit in edits for p in changes.paths(self._db, edit)))

    def summary(self) -> told.Session:
        first, last = work.ends(self._db, self.id, self.wing)
        requests = [task.request for task in self.tasks if task.request]
        about = min(requests, key=leans, default=None)
        return told.Session(
            session_id=self.id,
            wing=self.wing,
            host=self.host,
            branch=last["branch"] or first["branch"],
            headless=first["headless"],
            author=first["author"],
            started_at=iso(first["authored_at"]),
            ended_at=iso(last["authored_at"]),
            about=self._words(about) if about else _brief(first["text"]),
            tasks=len(self.tasks),
            files=len(self.files(edit for task in self.tasks for edit in task.edits)),
            resume=None if first["author"] else self._resume(),
        )

    def _resume(self) -> str | None:
        if self.host not in RESUME or self.id.startswith("-"):
            return None
        command = RESUME[self.host].format(shlex.quote(self.id))
        return f"cd {shlex.quote(self.folder)} && {command}" if self.folder else command

    def tell(self, task: Task, about: Sequence[sqlite3.Row] = ()) -> told.Task:
        """`about` are those of its edits that were asked about."""
        edits, opening = about or task.edits, task.opening
        last = max([*task.prompts, *task.edits] or task.commits, key=moment)
        outcome = self._outcome(task)
        return told.Task(
            drawer_id=opening["drawer_id"],
            session_id=self.id,
            wing=self.wing,
            host=self.host,
            branch=(edits[-1] if edits else opening)["branch"],
            started_at=iso(opening["authored_at"]),
            ended_at=iso(max(last["authored_at"], (outcome or last)["authored_at"])),
            asked=self._words(task.request) if task.request else "",
            in_reply_to=self._proposal(task.request) if task.request and leans(task.request) else None,
            follow_ups=[self._words(row) for row in task.prompts[1:] if not is_small_talk(row["text"])],
            reason=self._reason(task, edits[0]) if edits else None,
            outcome=_brief(outcome["text"]) if outcome else None,
            files=self.files(task.edits),
            commits=[
                told.Commit(hash=commit.hash, subject=commit.subject, authored_at=iso(commit.done_at))
                for commit in self._commits(task, about)
            ],
        )

    def _commits(self, task: Task, about: Sequence[sqlite3.Row]) -> list[reading.Commit]:
        made = reading.commits(self._db, task)
        if not about:
            return made
        holding = {next((c for c in made if c.called_at >= edit["authored_at"]), None) for edit in about}
        return [commit for commit in made if commit in holding]

    def _words(self, prompt: sqlite3.Row) -> str:
        words = reading.in_brief(record.text(self._db, prompt["id"], _REQUEST_PARTS), prompt["kind"])[1]
        is_plan = prompt["kind"] == Kind.PLAN and not words.lower().startswith("plan")
        return _brief(f"Plan: {words}" if is_plan else words)

    def _answers(self, since: float, until: float) -> list[sqlite3.Row]:
        return work.answers(self._db, self.id, self.wing, since, until, _ANSWERS_TRIED)

    def _proposal(self, request: sqlite3.Row) -> str | None:
        """Return what a few words answer: the numbered item that they pick, or how the agent had ended."""
        if not (before := self._answers(0, request["authored_at"])):
            return None
        text = record.text(self._db, before[0]["id"]).strip()
        number = re.match(r"\W*(\d{1,3})\b", request["text"])
        item = number and re.search(rf"(?m)^[^\w\n]*{number[1]}\b.*\w.*", text)
        return _brief(item[0] if item else text.rpartition("\n\n")[2])

    def _reason(self, task: Task, edit: sqlite3.Row) -> str | None:
        asked = [prompt["authored_at"] for prompt in task.prompts if moment(prompt) < moment(edit)]
        said = self._answers(max(asked, default=0), edit["authored_at"])
        name = (edit["target"] or "").replace("\\", "/").rpartition("/")[2]
        naming = [row for row in said if name and name in row["text"]]
        best = naming or [row for row in said if is_substantial(row["text"])] or said
        return _brief(best[0]["text"]) if best else None

    def _outcome(self, task: Task) -> sqlite3.Row | None:
        """Return what closed the turn of its last edit. Later turns only tell of committing it."""
        done = task.edits[-1] if task.edits else task.opening
        later = [prompt["authored_at"] for prompt in task.prompts if moment(prompt) > moment(done)]
        said = self._answers(done["authored_at"], min(later, default=task.until))
        return next((row for row in said if is_substantial(row["text"])), None)
