"""A project's open work, item by item, and closing an item by hand."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from stillroom_events import ids
from stillroom_events.errors import NotFound
from stillroom_events.operations.open_work import OpenItem, Source
from stillroom_palace.model.entries import digest
from stillroom_palace.recall.briefing import activity, left_open, sessions, statements
from stillroom_palace.recall.briefing.items import Item, Scope
from stillroom_palace.store import closings, drawers

# How many newer sessions it takes for what an agent left unfinished to be old news.
WORK_SESSIONS = 10


class Left(NamedTuple):
    source: Source
    drawer_id: str
    text: str
    session_id: str | None
    span: tuple[int, int] = (0, 0)

    @property
    def id(self) -> str:
        """A task is one item in every version of its session's list."""
        key = (self.session_id, self.text) if self.source == "task" else (self.drawer_id, self.span[0])
        return digest("open", *key)[:6].hex()


def found(scope: Scope, *, old_too: bool) -> list[Left]:
    """Return what is left, whether or not the user has closed it. What the user put off does not get old."""
    recent = sessions.recent(scope)
    left = [_said("user", row) for row in left_open.users_sentences(scope, None)]
    newest = {session.branch: session for session in reversed(recent)}
    for session in recent if old_too else recent[:WORK_SESSIONS]:
        left += [_said("assistant", row) for row in left_open.assistants_sentences(scope, session.id)]
        for item in activity.unfinished_tasks(scope.db, scope.wing, session.id):
            left += _tasks(item, session.id)
        # A later session on the branch has had the same command to run.
        if old_too or session is newest[session.branch]:
            left += map(_command, activity.failing_command(scope.db, scope.wing, session.id))
    return list({each.id: each for each in left}.values())


def named(among: Sequence[Left], typed: str) -> list[Left]:
    """An item goes by its own id. The id of a drawer, as a briefing gives it, means all of its items."""
    meant = ids.meant("open item", typed, (name for each in among for name in (each.id, each.drawer_id)))
    if meant is None:
        raise NotFound(
            f"there is no open item {ids.bare(typed)!r} here; `stillroom open-work --all` lists them"
        )
    return [each for each in among if meant in (each.id, each.drawer_id)]


def close(db: sqlite3.Connection, left: Left) -> None:
    closings.add(db, left.id, left.drawer_id, *left.span)


def reopen(db: sqlite3.Connection, left: Left) -> None:
    closings.remove(db, left.id)


def described(db: sqlite3.Connection, left: Left) -> OpenItem:
    row = drawers.by_id(db, left.drawer_id)
    return OpenItem(
        item_id=left.id,
        source=left.source,
        text=left.text,
        closed=closings.holds(db, left.id),
        drawer_id=left.drawer_id,
        session_id=row["session_id"],
        branch=row["branch"],
        authored_at=drawers.iso(row["authored_at"]),
    )


def unfinished_tasks(scope: Scope, session_id: str | None) -> Iterator[Item]:
    """Yield a session's task list, without what the user closed."""
    for item in activity.unfinished_tasks(scope.db, scope.wing, session_id):
        if left := [task.text for task in _tasks(item, session_id) if not closings.holds(scope.db, task.id)]:
            yield replace(item, quotation=replace(item.quotation, text="\n".join(left)))


def failing_command(scope: Scope, session_id: str | None) -> list[Item]:
    failing = activity.failing_command(scope.db, scope.wing, session_id)
    return [item for item in failing if not closings.holds(scope.db, _command(item).id)]


def _said(source: Source, row: sqlite3.Row) -> Left:
    span = (row["start"], row["end"])
    return Left(source, row["drawer_id"], statements.sentence(row).strip(), row["session_id"], span)


def _tasks(item: Item, session_id: str | None) -> list[Left]:
    tasks = filter(None, item.quotation.text.split("\n"))
    return [Left("task", item.quotation.drawer_id, task, session_id) for task in tasks]


def _command(item: Item) -> Left:
    return Left("command", item.quotation.drawer_id, item.quotation.text.partition("\n")[0], None)
