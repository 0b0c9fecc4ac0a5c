"""A page for each session, to be read. Its text is in the wings as well, so it is never imported."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from stillroom_events.operations.history import Show, Shown
from stillroom_palace.recall.history import sessions
from stillroom_palace.store.queries import work
from stillroom_palace.transfer.markdown import names
from stillroom_palace.transfer.markdown.notation import fenced, inline

FOLDER = "sessions"
_NOTICE = "<!-- stillroom:session This page is for reading. What you add to it is not imported. -->"


def pages(db: sqlite3.Connection, wing: str) -> Iterator[tuple[str, Iterator[str]]]:
    for _, session_id, _ in work.recent(db, wing):
        shown = sessions.read(db, session_id, Show.model_validate({}), wing)
        day = shown.sessions[0].started_at[:10]
        yield f"{FOLDER}/{names.folder(wing)}/{day}-{names.folder(session_id)}.md", _lines(shown)


def is_page(root: Path, file: Path) -> bool:
    if not file.is_relative_to(root / FOLDER):
        return False
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        return any(line.startswith(_NOTICE) for line in text)


def _lines(shown: Shown) -> Iterator[str]:
    [session], tasks, current = shown.sessions, shown.tasks or [], None
    yield from (_NOTICE, f"# {inline(session.about)}", "")
    where = (session.session_id, session.host, session.branch, f"{session.started_at} to {session.ended_at}")
    yield " · ".join(inline(part) for part in where if part)
    for turn in shown.turns or []:
        if turn.task is not None and turn.task != current:
            task = tasks[current := turn.task]
            yield from ("", f"## Task {current + 1}: {inline(task.asked)}", "")
            yield from (f"- Changed {inline(path)}" for path in task.files)
            yield from (f"- Commit {each.hash or ''} {inline(each.subject)}" for each in task.commits)
        if turn.role == "tool":
            yield f"* {inline(turn.tool or turn.kind)} {inline(turn.target or '')}{' (failed)' * turn.failed}"
        else:
            speaker = f"**{turn.role.title()}**, {turn.authored_at}{' (rewound)' * turn.rewound}"
            yield from ("", speaker, "", fenced(turn.text), "")
