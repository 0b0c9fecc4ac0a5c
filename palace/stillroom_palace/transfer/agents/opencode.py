"""OpenCode 1 and 2: the database `~/.local/share/opencode/opencode.db`, and the JSON of `opencode export`."""

import json
import sqlite3
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from stillroom_events.wire.opencode_messages import is_headless, outcome, prompt_text, tool_name
from stillroom_palace.model.entries import Content, Kind, Origin, Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading import (
    databases,
    json_document,
    private_passages,
    projects,
    tools,
    turns,
)
from stillroom_palace.transfer.reading.base import PENDING, Record, RewrittenSource
from stillroom_palace.transfer.reading.jsonl import Row, text_field

_WHAT = "OpenCode's database"
_VERSION_1, _VERSION_2 = {"session", "message", "part"}, {"session_v2", "session_message"}
_MESSAGES = "SELECT id, data, time_created, session_id FROM message ORDER BY rowid"
_MESSAGES_2 = "SELECT id, type, data, time_created, session_id FROM session_message ORDER BY rowid"
_UNSPOKEN_PARTS = ("step-start", "step-finish", "snapshot", "patch", "agent", "retry", "compaction")
# Version 2's messages that nobody said.
_UNSPOKEN_ROLES = {
    **dict.fromkeys(("idle", "agent-switched", "model-switched", "location-switched"), turns.BOOKKEEPING),
    **dict.fromkeys(("synthetic", "system", "skill"), turns.BOILERPLATE),
    "compaction": turns.SUMMARY,
}
_LAST_MOMENT_MS = 2e14
# As milliseconds this is 1973, so a smaller time is in seconds.
_LARGEST_IN_SECONDS = 1e11
# A text that has been streaming for longer was cut off, and will not grow.
_STREAMING_S = 3600

# A session's facts, a message's, and the message's parts.
Message = tuple[Row, Row, Iterable[Row]]


class OpenCode(RewrittenSource):
    name = "opencode"
    is_history = True

    def recognises(self, path: Path) -> bool:
        if json_document.opens_with(path, "info", "messages"):
            return bool(json_document.value(path, "info.directory"))
        return path.suffix.lower() == ".db" and databases.has_tables(
            path, _VERSION_1, _VERSION_2, if_unreadable=path.name.startswith("opencode")
        )

    def read(self, path: Path, cursor: Cursor) -> Generator[Record | Skip]:
        # An export holds one session, without its subagents' own.
        at, is_whole = path.stat().st_mtime, databases.is_database(path)
        for session, message, parts in _stored(path) if is_whole else _exported(path):
            at = (created := _moment(message, "created")) or at
            own_id, parent_id = text_field(session, "id") or path.stem, text_field(session, "parentID")
            project = projects.recorded(session.get("directory"))
            passages: Row = {}
            for number, part in enumerate(parts):
                started = _moment(turns.mapping(part.get("state")) or part, "start")
                contents = _contents(message, part, to_subagent=bool(parent_id), has_subagents=is_whole)
                contents = private_passages.continued(contents, own_id, passages)
                if _is_streaming(message, part, started or created):
                    yield PENDING
                    continue
                # By the message and not the part, so that a database and an export agree without part ids.
                # By its time, because a fork's copies keep that and get new ids.
                record_id = f"opencode:{created}" if created else text_field(message, "id")
                origin = Origin(
                    started or at,
                    record_id or f"{own_id}:{at}:{number}",
                    parent_id or own_id,
                    own_id if parent_id else None,
                    project,
                    str(path),
                    headless=is_headless(session.get("permission")) or None,
                )
                yield Record(origin, contents)


def _stored(path: Path) -> Iterator[Message]:
    with databases.opened(path, _WHAT) as db:
        tables = databases.tables(db)
        if has_old := tables >= _VERSION_1 or not tables >= _VERSION_2:
            yield from _version_1(db)
        if tables >= _VERSION_2:
            yield from _version_2(db, has_old=has_old)


def _sessions(db: sqlite3.Connection, table: str) -> dict[str, Row]:
    """Return the sessions as an export has them. Early versions have no permissions."""
    rows, found = db.execute(f"SELECT * FROM {table}"), {}
    for values in rows:
        row = dict(zip((column[0] for column in rows.description), values, strict=True))
        found[row["id"]] = session = {"parentID": row.get("parent_id"), "directory": row.get("directory")}
        with suppress(ValueError, RecursionError):
            session["permission"] = json.loads(text_field(row, "permission"))
    return found


def _version_1(db: sqlite3.Connection) -> Iterator[Message]:
    sessions = _sessions(db, "session")
    for message_id, data, created, session_id in db.execute(_MESSAGES):
        parts = db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (message_id,))
        yield (
            {"id": session_id, **sessions.get(session_id, {})},
            {"time": {"created": created}, **turns.mapping(data), "id": message_id},
            [turns.mapping(part) for (part,) in parts],
        )


def _version_2(db: sqlite3.Connection, *, has_old: bool) -> Iterator[Message]:
    sessions = _sessions(db, "session_v2")
    for message_id, role, data, created, session_id in db.execute(_MESSAGES_2):
        # An upgrade copies the old messages in a new shape, and keeps their tables.
        if has_old and db.execute("SELECT 1 FROM message WHERE id = ?", (message_id,)).fetchone():
            continue
        message = {"time": {"created": created}, **turns.mapping(data), "id": message_id, "role": role}
        if role == "shell":
            message["role"] = "user"
        parts = [_as_version_1(part) for part in _parts_2(role, message)]
        yield {"id": session_id, **sessions.get(session_id, {})}, message, parts


def _parts_2(role: str, message: Row) -> list[Row]:
    if role == "assistant" and isinstance(message.get("content"), list):
        return turns.blocks(message["content"])
    if role == "shell":
        # A command that the user ran with `!`.
        output = turns.mapping(message.get("output")).get("output")
        state = {"input": {"command": message.get("command")}, "output": output, "metadata": message}
        return [{"type": "tool", "id": message["id"], "name": "shell", "state": state}]
    return [{"type": "text", "text": message["text"]} if "text" in message else {}]


def _as_version_1(part: Row) -> Row:
    if part.get("type") != "tool":
        return part
    state = {
        **turns.mapping(part.get("state")),
        "time": {"start": turns.mapping(part.get("time")).get("ran")},
    }
    return {"type": "tool", "callID": part.get("id"), "tool": part.get("name"), "state": state}


def _exported(path: Path) -> Iterator[Message]:
    session = turns.mapping(json_document.value(path, "info"))
    for message in map(turns.mapping, json_document.values(path, "messages.item")):
        yield session, turns.mapping(message.get("info")), turns.blocks(message.get("parts")) or [{}]


def _moment(holder: Row, key: str) -> float | None:
    written = turns.mapping(holder.get("time")).get(key)
    if isinstance(written, int | float | Decimal) and 0 < written < _LAST_MOMENT_MS:
        return float(written) / (1000 if written > _LARGEST_IN_SECONDS else 1)
    return None


def _is_streaming(message: Row, part: Row, started: float | None) -> bool:
    """A reply is saved while it grows, and half of it must not be filed beside the whole."""
    if message.get("role") != "assistant" or not started or time.time() - started > _STREAMING_S:
        return False
    return part.get("type") in ("text", "reasoning") and not (
        _moment(part, "end") or _moment(message, "completed")
    )


def _contents(message: Row, part: Row, *, to_subagent: bool, has_subagents: bool) -> list[Content | Skip]:
    text, role = text_field(part, "text"), text_field(message, "role")
    if role in _UNSPOKEN_ROLES:
        return [_UNSPOKEN_ROLES[role]]
    if role not in ("user", "assistant") or "type" not in part:
        return [turns.MALFORMED]
    if role == "assistant" and message.get("summary") is True:
        return [turns.SUMMARY]
    match part["type"]:
        case "text" if part.get("synthetic") or part.get("ignored"):
            return [turns.BOILERPLATE]
        case "text" if role == "user":
            return [turns.prompt(prompt_text(text), to_subagent=to_subagent)]
        case "text":
            return [Content("assistant", Kind.MESSAGE, text)]
        case "reasoning":
            return [Content("assistant", Kind.THINKING, text)]
        case "subtask" if part.get("command"):
            # The call that follows repeats the command's prompt.
            return [turns.SLASH_COMMAND]
        case "subtask":
            return [Content("assistant", Kind.DELEGATION, text_field(part, "prompt"))]
        case "tool":
            return _tool_use(part, has_subagents=has_subagents)
        case "file":
            return [turns.NOT_TEXT]
    return [turns.BOOKKEEPING if part["type"] in _UNSPOKEN_PARTS else turns.UNKNOWN_TYPE]


def _tool_use(part: Row, *, has_subagents: bool) -> list[Content | Skip]:
    call_id, state = text_field(part, "callID"), turns.mapping(part.get("state"))
    if state.get("status") in ("pending", "streaming"):
        # Its arguments are still arriving. The database changes when they have, and is read again.
        return [turns.BOOKKEEPING]
    tool, arguments = text_field(part, "tool"), state.get("input")
    call, asked = tools.describe_call(call_id, tool_name(tool, arguments), arguments)
    output, failed = outcome(tool, state, has_subagents=has_subagents)
    return [asked, tools.describe_result(call_id, call, output, failed=failed)]
