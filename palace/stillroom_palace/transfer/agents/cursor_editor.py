"""The chats of Cursor's editor, which are all in `Cursor/User/globalStorage/state.vscdb`."""

import sqlite3
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Content, Kind, Origin, Skip
from stillroom_palace.transfer.agents import cursor_wording as wording
from stillroom_palace.transfer.reading import databases, projects, turns
from stillroom_palace.transfer.reading.base import PENDING, Record
from stillroom_palace.transfer.reading.jsonl import Row, text_field

NAME, _TABLES = "state.vscdb", {"cursorDiskKV"}
_WHAT = "Cursor's editor chats"
_CHATS = "SELECT key FROM cursorDiskKV WHERE key GLOB 'composerData:*' AND value IS NOT NULL ORDER BY key"
_USER, _ASSISTANT = 1, 2
# A reply that has been streaming for longer was cut off, and will not grow.
_STREAMING_S = 3600
# The editor's names for tools and for their paths, as the transcripts and hooks have them.
_TOOLS = {
    name: shared
    for names, shared in (
        ("run_terminal_cmd run_terminal_command_v2", "Shell"),
        ("read_file read_file_v2", "Read"),
        ("edit_file edit_file_v2 search_replace", "StrReplace"),
        ("todo_write", "TodoWrite"),
        ("task_v2", "Task"),
    )
    for name in names.split()
}
_PATHS = ("target_file", "targetFile", "relativeWorkspacePath")


def recognises(path: Path) -> bool:
    return path.name == NAME and databases.has_tables(path, _TABLES, if_unreadable="Cursor" in path.parts)


def read(path: Path) -> Generator[Record | Skip]:
    """Every query is read to its end at once, so that the editor never waits for us."""
    workspaces, unknown = dict(_workspaces(path.parent.parent / "workspaceStorage")), 0
    with databases.opened(path, _WHAT) as db:
        for (key,) in db.execute(_CHATS).fetchall():
            chat, own_id = _value(db, "cursorDiskKV", key), key.partition(":")[2]
            if chat.keys().isdisjoint(("conversation", "fullConversationHeadersOnly")):
                unknown += 1
                continue
            bubbles = turns.blocks(chat.get("conversation")) or [
                _value(db, "cursorDiskKV", f"bubbleId:{own_id}:{text_field(header, 'bubbleId')}")
                for header in turns.blocks(chat.get("fullConversationHeadersOnly"))
            ]
            yield from _chat(path, own_id, chat, bubbles, workspaces)
    if unknown:
        raise StillroomError(f"{unknown:,} of its chats are damaged, or of a version that is not known")


def _value(db: sqlite3.Connection, table: str, key: str) -> Row:
    rows = db.execute(f"SELECT value FROM {table} WHERE key = ?", (key,)).fetchall()
    return turns.mapping(rows[0][0]) if rows else {}


def _chat(
    path: Path, own_id: str, chat: Row, bubbles: list[Row], workspaces: dict[str, str | None]
) -> Iterator[Record | Skip]:
    parent_id = text_field(chat.get("subagentInfo"), "parentComposerId")
    named = (
        _folder(uri["text"])
        for one in bubbles
        for uri in turns.blocks(one.get("workspaceUris"))
        if "text" in uri
    )
    project = (
        projects.recorded(text_field(turns.mapping(chat.get("workspaceIdentifier")).get("uri"), "fsPath"))
        or workspaces.get(parent_id or own_id)
        or next(named, None)
    )
    started = wording.moment(chat.get("createdAt")) or path.stat().st_mtime
    origin = Origin(started, None, parent_id or own_id, own_id if parent_id else None, project, str(path))
    repeats, saved = turns.Repeats(own_id), wording.moment(chat.get("lastUpdatedAt")) or started
    for bubble in bubbles:
        at = wording.moment(bubble.get("createdAt"))
        within_s = 0 if at else max(saved - origin.authored_at, 0)
        origin = replace(origin, authored_at=at or origin.authored_at, dated=bool(at), within_s=within_s)
        is_last_reply = bubble is bubbles[-1] and bubble.get("type") == _ASSISTANT
        is_growing = is_last_reply and (chat.get("status") == "generating" or chat.get("generatingBubbleIds"))
        if is_growing and time.time() - origin.authored_at < _STREAMING_S:
            yield PENDING
        else:
            contents = _contents(bubble, project, to_subagent=bool(parent_id))
            yield from wording.records(origin, contents, repeats)


def _contents(bubble: Row, project: str | None, *, to_subagent: bool) -> list[Content | Skip]:
    text = text_field(bubble, "text")
    if bubble.get("type") == _USER:
        is_hosts = bubble.get("isSimulatedMsg")
        return [turns.BOILERPLATE if is_hosts else turns.prompt(text, to_subagent=to_subagent)]
    if bubble.get("type") != _ASSISTANT:
        return [turns.UNKNOWN_TYPE if bubble else turns.MALFORMED]
    thought = Content("assistant", Kind.THINKING, text_field(bubble.get("thinking"), "text"))
    said = [content for content in (thought, wording.reply(text)) if content.text]
    return [*said, *_tool_use(turns.mapping(bubble.get("toolFormerData")), project)] or [turns.BOOKKEEPING]


def _tool_use(use: Row, project: str | None) -> list[Content | Skip]:
    tool, call_id = text_field(use, "name"), text_field(use, "toolCallId")
    # While it is loading, its arguments and output still grow.
    if not tool or use.get("status") == "loading":
        return []
    arguments = turns.mapping(use.get("rawArgs")) or turns.mapping(use.get("params"))
    for name in _PATHS:
        if file := text_field(arguments, name):
            del arguments[name]
            arguments["path"] = str(Path(project or "", file))
    made, asked = wording.call(call_id, _TOOLS.get(tool, tool), arguments)
    error = text_field(turns.mapping(use.get("error")), "modelVisibleErrorMessage") or use.get("error")
    written = turns.mapping(use.get("result")) or use.get("result") or error
    return [asked, wording.result(call_id, made, written, failed=use.get("status") == "error")]


def _workspaces(storage: Path) -> Iterator[tuple[str, str | None]]:
    """Yield each chat's id and project. Before chats named their workspace, each workspace listed its chats."""
    for note in storage.glob("*/workspace.json"):
        with suppress(OSError, StillroomError), databases.opened(note.with_name(NAME), _WHAT) as db:
            folder = _folder(text_field(turns.mapping(note.read_bytes()), "folder"))
            for chat in turns.blocks(_value(db, "ItemTable", "composer.composerData").get("allComposers")):
                yield text_field(chat, "composerId"), folder


def _folder(uri: str) -> str | None:
    _, slash, below = uri.partition("://")[2].partition("/")
    return projects.recorded(unquote(slash + below))
