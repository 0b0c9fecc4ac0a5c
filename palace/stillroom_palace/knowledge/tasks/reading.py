"""A session's tasks, read from the record when they are asked for. So nothing is kept that could fall behind."""

import re
import sqlite3
from typing import NamedTuple

from stillroom_palace.knowledge.calls import tool_uses
from stillroom_palace.knowledge.calls.changes import HOSTS_OWN
from stillroom_palace.knowledge.curation import speech
from stillroom_palace.knowledge.tasks.splitting import Task, split
from stillroom_palace.model.entries import Kind
from stillroom_palace.store.queries import work
from stillroom_palace.store.queries.record import moment

_COMMITS = r"(?:git(?: -[cC] \S+)*|jj|hg|svn) commit"
_MAKES_A_COMMIT = re.compile(rf"\b{_COMMITS}\b")
_HANDS_IN = re.compile(rf"\b(?:{_COMMITS}|git(?: -[cC] \S+)* push|gh pr (?:create|merge))\b")
_UNDOES = re.compile(r"\bgit (?:revert|restore(?! --staged)|reset --hard|checkout (?:\S+ )?(?:--|\.)(?: |$))")
_MESSAGE = re.compile(r"""(?: -a?m|--message)[ =]?(?:"\$\(cat <<.*\n\s*(.+)|"([^"\n]+)|'([^'\n]+)|(\S+))""")
_TITLE = re.compile(r"^# +(.+)", re.MULTILINE)


class Commit(NamedTuple):
    hash: str | None
    subject: str
    # It was made between these times.
    called_at: float
    done_at: float


def of_session(db: sqlite3.Connection, wing: str, session_id: str) -> list[Task]:
    """What the user went back on makes tasks of its own, since its edits may be wanted again."""
    refused = work.refused(db, session_id)
    steps = [
        step
        for step in work.steps(db, session_id, wing)
        if step["role"] != "tool" or (step["call_id"] not in refused and _is_work(step))
    ]
    tasks = [task for mark in (0, 1) for task in split(db, [s for s in steps if s["rewound"] == mark])]
    return sorted(tasks, key=lambda task: moment(task.opening))


def _is_work(call: sqlite3.Row) -> bool:
    return not HOSTS_OWN.search(call["target"] or "") if call["kind"] == Kind.EDIT else hands_in(call)


def hands_in(call: sqlite3.Row) -> bool:
    """Whether a call commits the work, or sends it on."""
    return tool_uses.is_command(call) and bool(_HANDS_IN.search(call["target"] or ""))


def undoes(call: sqlite3.Row) -> bool:
    return tool_uses.is_command(call) and bool(_UNDOES.search(call["target"] or ""))


def commits(db: sqlite3.Connection, task: Task) -> list[Commit]:
    found = []
    for call in task.commits:
        if not (command := _MAKES_A_COMMIT.search(call["target"])):
            continue
        result = tool_uses.result_of(db, call)
        span = call["authored_at"], (result or call)["authored_at"]
        printed = tool_uses.commits_in(tool_uses.text_of(db, result)) if result else []
        given = _MESSAGE.search(call["target"], command.end())
        made = [Commit(name, subject.strip(), *span) for name, subject in printed]
        found += made or [Commit(None, given[given.lastindex or 0].strip() if given else "", *span)]
    return found


def in_brief(text: str, kind: str) -> tuple[str, str]:
    """Return who asks and what: the user's own words, and of a plan or a paste only its title."""
    stretches = [] if kind == Kind.PLAN else speech.own_stretches(text, Kind.MESSAGE, "user")
    if not text.strip() or stretches == [(0, len(text))]:
        return "user", text
    if not stretches:
        title = _TITLE.search(text)
        speaker = "plan that the user approved" if kind == Kind.PLAN else "pasted by the user"
        return speaker, f"{(title[1] if title else text.strip()).splitlines()[0][:100]} […]"
    parts, end = [], 0
    for start, stop in [*stretches, (len(text), len(text))]:
        if pasted := text[end:start].strip():
            parts.append(f"{title[0]} […]" if (title := _TITLE.match(pasted)) else "[…]")
        parts.append(text[start:stop].strip())
        end = stop
    return "user", " ".join(filter(None, parts))
