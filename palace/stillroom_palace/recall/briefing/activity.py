"""What the tool calls show: files edited, tasks unfinished and commands still failing."""

import re
import sqlite3

from stillroom_palace.knowledge.calls import changes
from stillroom_palace.knowledge.calls.changes import HOSTS_OWN
from stillroom_palace.knowledge.calls.tool_uses import is_command, result_of
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing import evidence
from stillroom_palace.recall.briefing.items import Item, Section, quote, text_of
from stillroom_palace.store.queries.conversation import latest
from stillroom_palace.store.queries.record import moment

_FILES = 5
_EDITS = 200
_RECENT_COMMANDS = 5
_FIELD = re.compile(r"^(content|subject|status|taskId): (.+)$", re.MULTILINE)
_NOT_RUN = re.compile(
    r"The user doesn't want|requires? approval|[Pp]ermission to use|<tool_use_error>|interrupted"
)


def edits(db: sqlite3.Connection, wing: str, session_id: str | None) -> list[sqlite3.Row]:
    """Return the edits that happened, newest first."""
    tried = latest(db, wing, Kind.EDIT, "tool", _EDITS, session_id)
    return [e for e in tried if e["target"] and not HOSTS_OWN.search(e["target"]) and went_through(db, e)]


def edited_files(db: sqlite3.Connection, wing: str, made: list[sqlite3.Row]) -> list[Item]:
    names = list(dict.fromkeys(_within_project(path, wing) for path in changes.files(db, made)))
    text = ", ".join(names[:_FILES]) + (" […]" if len(names) > _FILES else "")
    return [quote(Section.LEFT_OFF, made[0], "files edited", text, 70)] if made else []


def _within_project(path: str, wing: str) -> str:
    folders = re.split(r"[/\\]", path)
    return "/".join(folders[folders.index(wing) + 1 :] if wing in folders[:-1] else folders[-3:])


def unfinished_tasks(db: sqlite3.Connection, wing: str, session_id: str | None) -> list[Item]:
    calls = latest(db, wing, Kind.TODO, "tool", 60, session_id)
    if not calls:
        return []
    last = calls[0]
    if (last["tool"] or "").lower() in ("todo", "todowrite"):
        fields = _FIELD.findall(text_of(db, last))
        names = [value for name, value in fields if name == "content"]
        tasks = list(zip(names, (value for name, value in fields if name == "status"), strict=False))
    else:
        tasks = _replayed(db, [call for call in reversed(calls) if call["session_id"] == last["session_id"]])
    left = [task for task, status in tasks if status in ("pending", "in_progress")]
    return [quote(Section.OPEN, last, "unfinished in the task list", "\n".join(left), 80)] if left else []


def _replayed(db: sqlite3.Connection, calls: list[sqlite3.Row]) -> list[tuple[str, str]]:
    """Follow a list that is kept one task at a time. A task's number is in the receipt for creating it."""
    tasks: dict[str, tuple[str, str]] = {}
    for call in calls:
        fields = dict(_FIELD.findall(text_of(db, call)))
        if (number := fields.get("taskId")) in tasks:
            subject, status = tasks[number]
            tasks[number] = (fields.get("subject", subject), fields.get("status", status))
        elif (
            not number and (receipt := result_of(db, call)) and (given := re.search(r"\d+", receipt["text"]))
        ):
            tasks[given[0]] = (fields.get("subject", ""), "pending")
    return list(tasks.values())


def failing_command(db: sqlite3.Connection, wing: str, session_id: str | None) -> list[Item]:
    """Return a command that the session ended on, if it failed and nothing was edited or run in its place."""
    calls = filter(is_command, latest(db, wing, Kind.CALL, "tool", _RECENT_COMMANDS, session_id))
    edited = max(map(moment, latest(db, wing, Kind.EDIT, "tool", 1, session_id)), default=(0.0, 0))
    for call in calls:
        result = result_of(db, call)
        if evidence.only_looks(call) or (result and _NOT_RUN.search(result["text"])):
            continue
        if not result or result["kind"] != Kind.ERROR or moment(call) < edited:
            break
        text = f"{(call['target'] or '')[:200]}\n{text_of(db, result)}"
        return [quote(Section.OPEN, result, "command that last failed, and its output", text, 70)]
    return []


def went_through(db: sqlite3.Connection, call: sqlite3.Row) -> bool:
    result = result_of(db, call)
    return result is None or not (
        result["kind"] in (Kind.ERROR, Kind.FEEDBACK) or result["text"].startswith("The user doesn't")
    )
