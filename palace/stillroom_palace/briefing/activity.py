"""What the tool calls show: files edited, tasks unfinished and commands still failing."""

import re
import sqlite3

from stillroom_palace.briefing.items import Item, Section, latest, quote, text_of
from stillroom_palace.entries import Content, Kind, Origin
from stillroom_palace.graph.tool_uses import SHELLS
from stillroom_palace.store.filing import slot_of

_FILES = 8
_FAILURES = 2
_RECENT_COMMANDS = 20
_FIELD = re.compile(r"^(content|subject|status|taskId): (.+)$", re.MULTILINE)
_NOT_RUN = re.compile(
    r"The user doesn't want|requires? approval|[Pp]ermission to use|<tool_use_error>|interrupted"
)
# These fail as a way of answering "no".
_PROBE = re.compile(
    r"(?:grep|rg|ls|cat|find|which|test|diff|head|tail|command|pgrep|pkill|kill|stat|echo|\[)\b"
)
_PREAMBLE = re.compile(r"^(?:\s*(?:cd \S+ *(?:&&|;)|\w+=\S*|timeout \d+|uv run|npx|python3? -m)\s+)*")


def edited_files(db: sqlite3.Connection, wing: str, session_id: str | None) -> list[Item]:
    newest: dict[str, sqlite3.Row] = {}
    for edit in latest(db, wing, Kind.EDIT, "tool", 100, session_id):
        if edit["target"] and edit["target"] not in newest and not _was_refused(_result(db, edit)):
            newest[edit["target"]] = edit
            if len(newest) > _FILES:
                break
    if not newest:
        return []
    names = [_within_project(path, wing) for path in newest]
    text = ", ".join(names[:_FILES]) + (" […]" if len(names) > _FILES else "")
    return [quote(Section.LEFT_OFF, next(iter(newest.values())), "files edited", text, 110)]


def _within_project(path: str, wing: str) -> str:
    folders = re.split(r"[/\\]", path)
    return "/".join(folders[folders.index(wing) + 1 :] if wing in folders[:-1] else folders[-3:])


def unfinished_tasks(db: sqlite3.Connection, wing: str) -> list[Item]:
    calls = latest(db, wing, Kind.TODO, "tool", 60)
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
    return [quote(Section.OPEN, last, "unfinished in the task list", "\n".join(left), 140)] if left else []


def _replayed(db: sqlite3.Connection, calls: list[sqlite3.Row]) -> list[tuple[str, str]]:
    """Follow a list that is kept one task at a time. A task's number is in the receipt for creating it."""
    tasks: dict[str, tuple[str, str]] = {}
    for call in calls:
        fields = dict(_FIELD.findall(text_of(db, call)))
        if (number := fields.get("taskId")) in tasks:
            subject, status = tasks[number]
            tasks[number] = (fields.get("subject", subject), fields.get("status", status))
        elif not number and (receipt := _result(db, call)) and (given := re.search(r"\d+", receipt["text"])):
            tasks[given[0]] = (fields.get("subject", ""), "pending")
    return list(tasks.values())


def failing_commands(db: sqlite3.Connection, wing: str) -> list[Item]:
    """Return recent commands whose last run failed. A run with other options counts as the same command."""
    calls = [
        call for call in latest(db, wing, Kind.CALL, "tool", 100) if (call["tool"] or "").lower() in SHELLS
    ]
    items, seen = [], set()
    for call in calls[:_RECENT_COMMANDS]:
        command = _PREAMBLE.sub("", call["target"] or "")
        name = _command_name(command)
        if name in seen or _PROBE.match(command):
            continue
        result = _result(db, call)
        if result and _NOT_RUN.search(result["text"]):
            continue
        seen.add(name)
        if result and result["kind"] == Kind.ERROR:
            text = f"{(call['target'] or '')[:200]}\n{text_of(db, result)}"
            items.append(quote(Section.OPEN, result, "command that last failed, and its output", text, 90))
            if len(items) == _FAILURES:
                break
    return items


def _command_name(command: str) -> tuple[str, ...]:
    words = [word for word in re.split(r"[|;&\n]", command)[0].split() if word != "run"]
    return (*words[:1], *(word for word in words[1:2] if re.fullmatch(r"\w[\w:-]*", word)))


def _result(db: sqlite3.Connection, call: sqlite3.Row) -> sqlite3.Row | None:
    result = Content("tool", Kind.OUTPUT, "", call_id=call["call_id"], is_result=True)
    slot = slot_of(result, Origin(call["authored_at"], None, call["session_id"]), "")
    query = """
        SELECT e.id, e.kind, e.authored_at, e.chars, d.drawer_id, d.text
        FROM entries e JOIN drawers d ON d.entry = e.id AND d.part = 0
        WHERE e.slot = ? AND +e.wing = (SELECT wing FROM entries WHERE id = ?)
    """
    row: sqlite3.Row | None = db.execute(query, (slot, call["id"])).fetchone()
    return row


def _was_refused(result: sqlite3.Row | None) -> bool:
    return result is not None and (
        result["kind"] == Kind.ERROR or result["text"].startswith("The user doesn't")
    )
