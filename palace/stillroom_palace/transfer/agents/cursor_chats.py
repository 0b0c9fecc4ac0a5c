"""The chats of Cursor's command-line agent: `~/.cursor/chats/<MD5 of the project>/<id>/store.db`."""

import hashlib
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Content, Kind, Origin, Skip
from stillroom_palace.transfer.agents import cursor_wording as wording
from stillroom_palace.transfer.reading import databases, projects, tools, turns
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.reading.jsonl import Row, text_field

NAME, _TABLES = "store.db", {"blobs", "meta"}
# The other blobs are Protocol Buffers.
_JSON_BLOBS = "SELECT id, data FROM blobs WHERE CAST(substr(data, 1, 1) AS TEXT) = '{' ORDER BY rowid"
_WORKSPACE = re.compile(r"^Workspace Path: (.+)$", re.MULTILINE)


def recognises(path: Path) -> bool:
    return path.name == NAME and databases.has_tables(path, _TABLES, if_unreadable="chats" in path.parts)


def read(path: Path) -> Generator[Record | Skip]:
    meta, messages = _stored(path)
    own_id = text_field(meta, "agentId") or path.parent.name
    parent_id = text_field(meta.get("subagentInfo"), "parentAgentId")
    files = (file.stat() for file in (path, Path(f"{path}-wal")) if file.exists())
    saved = max(file.st_mtime for file in files if file.st_size)
    started = wording.moment(meta.get("createdAt")) or saved
    origin = Origin(
        started,
        None,
        parent_id or own_id,
        own_id if parent_id else None,
        _project(path, messages),
        str(path),
        dated=False,
        within_s=max(saved - started, 0),
    )
    calls, repeats = turns.OpenCalls({}), turns.Repeats(own_id)
    for message in messages:
        marks = turns.mapping(turns.mapping(message.get("providerOptions")).get("cursor"))
        if message["role"] == "system" or marks.get("isSummary"):
            yield turns.SUMMARY if marks.get("isSummary") else turns.BOILERPLATE
            continue
        if message["role"] == "user" and (at := wording.prompted_at(_text(message))):
            origin = replace(origin, authored_at=at, within_s=wording.MINUTE_S)
        failed = bool(turns.mapping(marks.get("highLevelToolCallResult")).get("isError"))
        contents = [
            _content(message["role"], part, calls, failed=failed, to_subagent=bool(parent_id))
            for part in turns.blocks(message.get("content"))
        ]
        yield from wording.records(origin, contents or [turns.MALFORMED], repeats)


def _stored(path: Path) -> tuple[Row, list[Row]]:
    with databases.opened(path, "Cursor's chat") as db:
        header = db.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchone()
        written = header[0] or "" if header else ""
        meta = turns.mapping(_from_hex(written) or written)
        query = "SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?"
        (root,) = db.execute(query, (text_field(meta, "latestRootBlobId"),)).fetchone() or (b"",)
        blobs = [(str(name), turns.mapping(data)) for name, data in db.execute(_JSON_BLOBS)]
    # The root lists the ids of the messages in the model's context. What compaction took out came before.
    blobs.sort(key=lambda blob: (root or b"").find(_from_hex(blob[0])))
    messages = [message for _, message in blobs if text_field(message, "role")]
    if not messages and (root or (header and not meta)):
        raise StillroomError("this version of Cursor's chats is not known")
    return meta, messages


def _from_hex(text: str) -> bytes:
    with suppress(ValueError):
        return bytes.fromhex(text)
    return b""


def _text(message: Row) -> str:
    return "".join(text_field(part, "text") for part in turns.blocks(message.get("content")))


def _content(
    role: str, part: Row, calls: turns.OpenCalls, *, failed: bool, to_subagent: bool
) -> Content | Skip:
    text, call_id = text_field(part, "text"), text_field(part, "toolCallId")
    match part.get("type"):
        case "text" if role == "user":
            return wording.prompt(text, to_subagent=to_subagent)
        case "text" if role == "assistant":
            return wording.reply(text)
        case "reasoning":
            return Content("assistant", Kind.THINKING, text)
        case "tool-call":
            made, content = wording.call(call_id, text_field(part, "toolName"), part.get("args"))
            calls.keep(call_id, made)
            return content
        case "tool-result":
            return wording.result(call_id, calls.close(call_id), part.get("result"), failed=failed)
        case "image" | "file" | "redacted-reasoning":
            return turns.NOT_TEXT
    return turns.UNKNOWN_BLOCK


def _project(path: Path, messages: list[Row]) -> str | None:
    if cwd := projects.recorded(turns.mapping_in(path.with_name("meta.json")).get("cwd")):
        return cwd
    for text in map(_text, messages):
        if text.lstrip().startswith("<user_info>") and (named := _WORKSPACE.search(text)):
            return projects.recorded(named[1].strip())
    return projects.from_tool_calls(
        _calls_made(messages),
        lambda folder: (
            hashlib.md5(folder.encode(), usedforsecurity=False).hexdigest() == path.parent.parent.name
        ),
    )


def _calls_made(messages: list[Row]) -> Iterator[Content]:
    for message in messages:
        for part in turns.blocks(message.get("content")):
            yield tools.locate(text_field(part, "toolName"), part.get("args"))
