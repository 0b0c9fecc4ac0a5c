"""Gemini CLI chats: `~/.gemini/tmp/<project>/chats/session-*.json`, or `.jsonl` in later versions."""

import hashlib
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

from stillroom_events.errors import StillroomError
from stillroom_events.wire import gemini_wording
from stillroom_palace.model.entries import Abandoned, Content, Kind, Origin, Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.agents import gemini_lines
from stillroom_palace.transfer.reading import json_document, jsonl, projects, tools, turns
from stillroom_palace.transfer.reading.base import Record, RewrittenSource
from stillroom_palace.transfer.reading.jsonl import Row, text_field

_NOTICES = re.compile(r"session_context|loaded_context|hook_context|state_snapshot|system-reminder")
_NOT_THE_USER = (
    "This is the Gemini CLI. We are setting up",
    "System: Please continue.",
    "System: Potential loop detected.",
    "[System: You ",
    "Here is the user's editor context",
    "User has manually exited Plan Mode.",
    "You have stopped calling tools without finishing.",
)
_INTERRUPTED = "[The previous response was interrupted before it completed.]"
_STEERING = re.compile(r"User steering update:\n<user_input>\n(.*)\n</user_input>\n", re.DOTALL)
# What `!` ran. Backticks and backslashes in the command and in its output are escaped.
_OWN_COMMAND = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*?)\n```",
    re.DOTALL,
)
_ESCAPED = re.compile(r"\\([\\`])")


class Gemini(RewrittenSource):
    """Also the JSONL form is read whole, because a later line can restate any number of messages."""

    name = "gemini"
    is_history = True

    def recognises(self, path: Path) -> bool:
        if json_document.opens_with(path, "messages", "timestamp"):
            marked = json_document.opens_with(path, "projectHash") or json_document.opens_with(path, "gemini")
            return marked and isinstance(json_document.value(path, "projectHash"), str)
        return any(
            {"sessionId", "projectHash"} <= row.keys() or (row.get("type") == "gemini" and "id" in row)
            for row in jsonl.first_rows(path)
        )

    def read(self, path: Path, cursor: Cursor) -> Generator[Record | Skip]:
        header = _header(path)
        own_id = text_field(header, "sessionId") or path.stem
        # A subagent's file lies in a folder that is named after its parent session.
        agent_id = own_id if header.get("kind") == "subagent" else None
        session_id = path.parent.name if agent_id and path.parent.name != "chats" else own_id
        project = _project(path, text_field(header, "projectHash"))
        at = jsonl.moment(header.get("startTime")) or path.stat().st_mtime
        first_lines: dict[str, int] = {}
        rewound: frozenset[int] = frozenset()
        for number, (line, message) in enumerate(_messages(path, cursor)):
            if isinstance(message, Skip):
                yield message
                continue
            at = jsonl.moment(message.get("timestamp")) or at
            record_id = text_field(message, "id") or f"{own_id}:{number}"
            origin = Origin(at, record_id, session_id, agent_id, project, str(path), line or None)
            first_lines.setdefault(record_id, line)
            if gemini_lines.REWIND in message:
                since = first_lines.get(text_field(message, gemini_lines.REWIND), line)
                rewound = rewound.union(range(since, line))
                yield Record(origin, [turns.BOOKKEEPING], None if agent_id else Abandoned(rewound))
            else:
                yield Record(origin, _contents(message, record_id, to_subagent=agent_id is not None))


def _is_lines(path: Path) -> bool:
    return path.suffix.lower() == ".jsonl"


def _header(path: Path) -> Row:
    if _is_lines(path):
        return next((row for row in jsonl.first_rows(path) if "sessionId" in row), {})
    return {key: json_document.value(path, key) for key in ("sessionId", "projectHash", "startTime")}


def _messages(path: Path, cursor: Cursor) -> Iterator[tuple[int, Row | Skip]]:
    if _is_lines(path):
        yield from gemini_lines.messages(path, cursor)
        return
    for message in json_document.values(path, "messages.item"):
        yield 0, message if isinstance(message, dict) else turns.MALFORMED


def _project(path: Path, hashed: str) -> str | None:
    chats = next((folder for folder in path.parents[:2] if folder.name == "chats"), None)
    with suppress(OSError):
        if chats and (root := (chats.parent / ".project_root").read_text("utf-8-sig", "replace").strip()):
            return projects.recorded(root)
    return projects.from_tool_calls(
        _calls_made(path), lambda folder: hashlib.sha256(folder.encode()).hexdigest() == hashed
    )


def _calls_made(path: Path) -> Iterator[Content | Skip]:
    # A broken document is reported by the reading proper, after its sound part.
    with suppress(StillroomError):
        for _, message in _messages(path, Cursor()):
            for call in [] if isinstance(message, Skip) else turns.blocks(message.get("toolCalls")):
                yield tools.locate(text_field(call, "name"), call.get("args"))


def _contents(message: Row, record_id: str, *, to_subagent: bool) -> list[Content | Skip]:
    match message.get("type"):
        case "user":
            return list(_from_user(message, record_id, to_subagent=to_subagent))
        case "gemini" if _text(message.get("content")) == _INTERRUPTED:
            return [turns.BOILERPLATE]
        case "gemini":
            thoughts = (
                f"{text_field(thought, 'subject')}\n{text_field(thought, 'description')}".strip()
                for thought in turns.blocks(message.get("thoughts"))
            )
            return [
                Content("assistant", Kind.THINKING, "\n\n".join(thoughts)),
                Content("assistant", Kind.MESSAGE, _text(message.get("content"))),
                *(content for call in turns.blocks(message.get("toolCalls")) for content in _tool_use(call)),
            ]
        case "info" | "warning" | "error":
            return [turns.BOILERPLATE]
    return [turns.UNKNOWN_TYPE]


def _text(content: object) -> str:
    return "".join(gemini_lines.texts(content))


def _from_user(message: Row, record_id: str, *, to_subagent: bool) -> Iterator[Content | Skip]:
    # The displayed form is what was typed, before files and commands were expanded.
    text = _text(message.get("displayContent")) or _text(message.get("content"))
    start = 0
    while ran := _OWN_COMMAND.match(text, start):
        command, output = (_ESCAPED.sub(r"\1", written) for written in ran.groups())
        call_id, start = f"{record_id}:{start}", ran.end()
        call, asked = tools.describe_call(call_id, gemini_wording.SHELL, {"command": command})
        yield asked
        yield tools.describe_result(call_id, call, output, failed=output.startswith("Command exited with"))
    if not start or text[start:]:
        yield _prompt(text[start:], to_subagent=to_subagent)


def _prompt(text: str, *, to_subagent: bool) -> Content | Skip:
    if steering := _STEERING.match(text):
        text = steering[1]
    if not text.strip():
        return turns.NOT_TEXT
    words = gemini_wording.typed(turns.after_notices(text, _NOTICES))
    if not words.strip() or words.lstrip().startswith(_NOT_THE_USER):
        return turns.BOILERPLATE
    return turns.prompt(words, to_subagent=to_subagent)


def _tool_use(use: Row) -> Iterator[Content | Skip]:
    call_id = text_field(use, "id")
    call, asked = tools.describe_call(call_id, text_field(use, "name"), use.get("args"))
    yield asked
    outputs, failed = [], use.get("status") == "error"
    for part in turns.blocks(use.get("result")):
        response = turns.mapping(turns.mapping(part.get("functionResponse")).get("response"))
        written = text_field(response, "error") or text_field(response, "output") or text_field(part, "text")
        output, exited_badly = gemini_wording.result(call.tool, written)
        outputs.append(output)
        failed |= exited_badly or bool(response.get("error"))
    if outputs:
        yield tools.describe_result(call_id, call, "\n".join(filter(None, outputs)), failed=failed)
