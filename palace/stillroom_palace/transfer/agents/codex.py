"""Codex CLI rollouts: `~/.codex/sessions/<year>/<month>/<day>/rollout-*.jsonl`.

Codex can replace an idle one with `rollout-*.jsonl.zst`, and unpacks that again to resume it.
"""

import re
import shlex
from collections.abc import Generator, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Abandoned, Content, Kind, Origin, Skip, storable
from stillroom_palace.store import wings
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading import compressed, jsonl, projects, tools, turns
from stillroom_palace.transfer.reading.base import Item, Record, Source, read_ahead, stamp_of
from stillroom_palace.transfer.reading.jsonl import Row, text_field

_NOTICES = re.compile(
    r"\w+_(?:context|instructions|notification)|skill|subagents|turn_aborted|user_shell_command|user_action"
    r"|hook_prompt|recommended_plugins|system-reminder",
    re.IGNORECASE,
)
_NOT_THE_USER = {
    "# AGENTS.md instructions": turns.BOILERPLATE,
    "Warning: apply_patch was requested via": turns.BOILERPLATE,
    "Warning: The maximum number of unified exec": turns.BOILERPLATE,
    "Another language model started to solve this problem": turns.SUMMARY,
}
_EDITOR_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_REQUEST = "## My request for Codex:"
_IMAGE_MARK = re.compile(r"<image(?: [^>]*)?>|</image>")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_SHELL_HEADERS = ("Exit code: ", "Chunk ID: ", "Wall time: ")
_WORKING_FOLDER = re.compile(r"<cwd>(.+?)</cwd>")
_UNSPOKEN_ITEMS = ("ghost_snapshot", "compaction", "tool_search_call", "tool_search_output")


class Codex(Source):
    name = "codex"
    is_history = True

    def recognises(self, path: Path) -> bool:
        if not (compressed.is_jsonl(path) and path.is_file()):
            return _opens_a_rollout(path, jsonl.first_rows(path))
        try:
            return _opens_a_rollout(path, islice(compressed.rows(path, Cursor()), jsonl.OPENING_ROWS))
        except StillroomError:
            # Reading it will name the damage.
            return path.name.startswith("rollout-")

    def stamp(self, path: Path) -> str | None:
        return stamp_of([path]) if compressed.is_jsonl(path) else None

    def read(self, path: Path, cursor: Cursor) -> Generator[Item]:
        rollout = _Rollout(path, cursor)
        if compressed.is_jsonl(path):
            return read_ahead(rollout.records(compressed.rows(path, cursor)))
        return rollout.records(jsonl.rows(path, cursor))


def _opens_a_rollout(path: Path, rows: Iterable[Row | Skip]) -> bool:
    return any(
        (row.get("type") in ("session_meta", "response_item") and "payload" in row)
        or ("record_type" in row and path.name.startswith("rollout-"))
        for row in rows
        if not isinstance(row, Skip)
    )


class _Rollout:
    def __init__(self, path: Path, cursor: Cursor) -> None:
        self._path, self._cursor, self._state = path, cursor, cursor.state
        self._calls = turns.OpenCalls(cursor.state.setdefault("calls", {}))

    def records(self, rows: Iterable[Row | Skip]) -> Generator[Item]:
        for row in rows:
            yield row if isinstance(row, Skip) else self._record(row)

    def _record(self, row: Row) -> Record | Skip:
        state = self._state
        state["at"] = jsonl.moment(row.get("timestamp")) or state.get("at") or self._path.stat().st_mtime
        # Early versions wrote a header and then bare items, without an envelope.
        item = turns.mapping(row["payload"]) if "payload" in row else row
        kind = row.get("type") if "payload" in row else "response_item" if "type" in row else "session_meta"
        if turns.mapping(row.get("metadata")).get("compaction_output"):
            return turns.SUMMARY
        if kind == "response_item":
            contents = self._contents(item)
            if any(_opens_a_turn(item, content) for content in contents):
                state.setdefault("turn_lines", []).append(self._cursor.line)
            return Record(self._origin(item), contents)
        if item.get("type") == "thread_rolled_back" and not state.get("agent"):
            return Record(self._origin(item), [turns.BOOKKEEPING], self._roll_back(item.get("num_turns")))
        if kind in ("session_meta", "turn_context"):
            self._note(item)
        # Events repeat the items for the screen.
        return turns.SUMMARY if kind == "compacted" else turns.BOOKKEEPING

    def _roll_back(self, count: object) -> Abandoned | None:
        starts, spans = self._state.get("turn_lines", []), self._state.setdefault("rolled_back", [])
        if not (isinstance(count, int) and count > 0 and starts):
            return None
        spans.append((starts[-count:][0], self._cursor.line))
        del starts[-count:]
        return Abandoned(frozenset(line for span in spans for line in range(*span)))

    def _note(self, item: Row) -> None:
        state = self._state
        state["project"] = state.get("project") or projects.recorded(item.get("cwd"))
        state["turn"] = text_field(item, "turn_id")
        # A fork repeats its parent's header after its own.
        if "session" not in state and (own_id := text_field(item, "id")):
            spawned = turns.mapping(item.get("source")).get("subagent")
            parent = text_field(turns.mapping(spawned).get("thread_spawn"), "parent_thread_id")
            state["session"], state["agent"] = parent or own_id, own_id if spawned else None
            # The state is saved, so it must not have the URL's credentials.
            state["remote"] = wings.remote_name(text_field(item.get("git"), "repository_url"))
            state["branch"] = storable(text_field(item.get("git"), "branch"))
            state["headless"] = (
                item.get("source") in ("exec", "mcp") or item.get("originator") == "codex_exec"
            )

    def _origin(self, item: Row) -> Origin:
        state = self._state
        session_id = state.get("session") or Path(self._path.name.removesuffix(compressed.SUFFIX)).stem
        # What a fork copies keeps the id of its item or turn.
        shared_id = text_field(item, "id") or state.get("turn")
        return Origin(
            authored_at=state["at"],
            record_id=shared_id or f"{state.get('agent') or session_id}:{self._cursor.line}",
            session_id=session_id,
            agent_id=state.get("agent"),
            project=state.get("project"),
            source_file=str(self._path),
            source_line=self._cursor.line,
            remote=state.get("remote"),
            branch=state.get("branch") or None,
            headless=state.get("headless"),
        )

    def _contents(self, item: Row) -> list[Content | Skip]:
        call_id = text_field(item, "call_id") or text_field(item, "id")
        match item.get("type"):
            case "message":
                return [self._said(item.get("role"), part) for part in turns.blocks(item.get("content"))]
            case "agent_message":
                return [Content("assistant", Kind.DELEGATION, _text(item.get("content")))]
            case "reasoning":
                return [
                    Content(
                        "assistant", Kind.THINKING, _text(item.get("content")) or _text(item.get("summary"))
                    )
                ]
            case "function_call" | "custom_tool_call":
                tool = text_field(item, "namespace") + text_field(item, "name")
                return [self._calls.open(call_id, tool, _arguments(item.get("arguments", item.get("input"))))]
            case "local_shell_call":
                return [self._calls.open(call_id, "shell", _arguments(item.get("action")))]
            case "web_search_call":
                return [tools.describe_call(call_id, "web_search", item.get("action"))[1]]
            case "function_call_output" | "custom_tool_call_output":
                output, failed = _outcome(_text(item.get("output")))
                return [tools.describe_result(call_id, self._calls.close(call_id), output, failed=failed)]
            case "image_generation_call":
                return [turns.NOT_TEXT]
        return [turns.BOOKKEEPING if item.get("type") in _UNSPOKEN_ITEMS else turns.UNKNOWN_TYPE]

    def _said(self, role: object, part: Row) -> Content | Skip:
        text = text_field(part, "text")
        if "text" not in part or _IMAGE_MARK.fullmatch(text):
            return turns.NOT_TEXT
        if role == "assistant":
            return Content("assistant", Kind.MESSAGE, text)
        if not self._state.get("project") and text.startswith("<environment_context>"):
            self._state["project"] = (named := _WORKING_FOLDER.search(text)) and projects.recorded(named[1])
        words = turns.after_notices(text, _NOTICES)
        opening = words.lstrip()
        if role != "user" or (text.strip() and not opening):
            return turns.BOILERPLATE
        if skip := next((skip for start, skip in _NOT_THE_USER.items() if opening.startswith(start)), None):
            return skip
        if opening.startswith(_EDITOR_CONTEXT) and _REQUEST in words:
            words = words.partition(_REQUEST)[2].strip("\n")
        return turns.prompt(words, to_subagent=bool(self._state.get("agent")))


def _opens_a_turn(item: Row, content: Content | Skip) -> bool:
    return item.get("role") == "user" and content not in (turns.BOILERPLATE, turns.SUMMARY)


def _text(content: object) -> str:
    texts = (text_field(part, "text") or text_field(part, "content") for part in turns.blocks(content))
    return "\n".join(filter(None, texts))


def _arguments(written: object) -> Any:
    """Give a command as one text, and a patch the name of its first file, as other hosts do."""
    fields = dict(turns.mapping(written)) or {"input": written}
    if patched := _PATCHED_FILE.search(text_field(fields, "input")):
        return {"file_path": patched[1].strip(), **fields}
    command = fields.pop("cmd", None) or fields.pop("command", None)
    if isinstance(command, list):
        words = list(map(str, command))
        command = words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)
    return {"command": command, **fields}


def _outcome(written: str) -> tuple[str, bool]:
    """Take a command's output out of the report around it, which is JSON or lines of text by version."""
    report = turns.mapping(written) if written.startswith("{") else {}
    code, output = None, written
    if "output" in report and "metadata" in report:
        code, output = turns.mapping(report["metadata"]).get("exit_code"), text_field(report, "output")
    elif written.startswith(_SHELL_HEADERS) and "\nOutput:" in written:
        header, _, output = written.partition("\nOutput:")
        code, output = (found := _EXIT_CODE.search(header)) and int(found[1]), output.removeprefix("\n")
    return (f"Exit code {code}\n{output}".rstrip(), True) if code else (output, False)
