"""OpenCode: its database `~/.local/share/opencode/opencode.db`, and the JSON of `opencode export`."""

import re
import sqlite3
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from decimal import Decimal
from pathlib import Path

from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Content, Kind, Origin, Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading import json_document, private_passages, projects, tools, turns
from stillroom_palace.transfer.reading.base import PENDING, Record, RewrittenSource
from stillroom_palace.transfer.reading.jsonl import Row, text_field

_SQLITE = b"SQLite format 3\0"
_TABLES = "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name IN ('session', 'message', 'part')"
# The join keeps a message whose session is gone.
_MESSAGES = """
    SELECT m.id, m.data, m.time_created, m.session_id, s.parent_id, s.directory
    FROM message m LEFT JOIN session s ON s.id = m.session_id ORDER BY m.rowid
"""
_UNSPOKEN_PARTS = ("step-start", "step-finish", "snapshot", "patch", "agent", "retry", "compaction")
# `/init` is recorded as a prompt like any other, with the user's arguments inside OpenCode's own words.
_INIT = re.compile(
    r"Create or update `AGENTS\.md` for this repository\.\n(?>.*?\(honor these\):\n)"
    r"(.*?)\n\n## How to investigate\n",
    re.DOTALL,
)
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
        if path.suffix.lower() != ".db" or not _is_database(path):
            return False
        try:
            with closing(_connect(path)) as db:
                return bool(db.execute(_TABLES).fetchone()[0] == 3)
        except sqlite3.Error:
            # By its name it is ours, and reading it will name the fault.
            return path.name.startswith("opencode")

    def read(self, path: Path, cursor: Cursor) -> Generator[Record | Skip]:
        at = path.stat().st_mtime
        for session, message, parts in _stored(path) if _is_database(path) else _exported(path):
            at = (created := _moment(message, "created")) or at
            own_id, parent_id = text_field(session, "id") or path.stem, text_field(session, "parentID")
            project = projects.recorded(session.get("directory"))
            passages: Row = {}
            for number, part in enumerate(parts):
                started = _moment(turns.mapping(part.get("state")) or part, "start")
                contents = _contents(message, part, to_subagent=bool(parent_id))
                contents = private_passages.continued(contents, own_id, passages)
                if _is_streaming(message, part, started):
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
                )
                yield Record(origin, contents)


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
    db.text_factory = lambda stored: stored.decode(errors="replace")
    return db


def _stored(path: Path) -> Iterator[Message]:
    try:
        with closing(_connect(path)) as db:
            for message_id, data, created, session_id, parent_id, directory in db.execute(_MESSAGES):
                parts = db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (message_id,))
                yield (
                    {"id": session_id, "parentID": parent_id, "directory": directory},
                    {"time": {"created": created}, **turns.mapping(data), "id": message_id},
                    [turns.mapping(part) for (part,) in parts],
                )
    except sqlite3.Error as error:
        raise StillroomError(f"cannot read it as OpenCode's database: {error}") from None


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


def _contents(message: Row, part: Row, *, to_subagent: bool) -> list[Content | Skip]:
    text, role = text_field(part, "text"), message.get("role")
    if role not in ("user", "assistant") or "type" not in part:
        return [turns.MALFORMED]
    if role == "assistant" and message.get("summary") is True:
        return [turns.SUMMARY]
    match part["type"]:
        case "text" if part.get("synthetic") or part.get("ignored"):
            return [turns.BOILERPLATE]
        case "text" if role == "user" and (init := _INIT.match(text)):
            return [turns.prompt(f"/init {init[1]}", to_subagent=to_subagent)]
        case "text" if role == "user":
            return [turns.prompt(text, to_subagent=to_subagent)]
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
            return _tool_use(part)
        case "file":
            return [turns.NOT_TEXT]
    return [turns.BOOKKEEPING if part["type"] in _UNSPOKEN_PARTS else turns.UNKNOWN_TYPE]


def _tool_use(part: Row) -> list[Content | Skip]:
    call_id, state = text_field(part, "callID"), turns.mapping(part.get("state"))
    if state.get("status") == "pending":
        # Its arguments are still arriving. The database changes when they have, and is read again.
        return [turns.BOOKKEEPING]
    call, asked = tools.describe_call(call_id, text_field(part, "tool"), state.get("input"))
    failed = state.get("status") == "error"
    output = text_field(state, "error" if failed else "output")
    if code := turns.mapping(state.get("metadata")).get("exit"):
        output, failed = f"Exit code {code}\n{output}".rstrip(), True
    return [asked, tools.describe_result(call_id, call, output, failed=failed)]
