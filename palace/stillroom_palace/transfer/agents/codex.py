"""Codex CLI rollouts: `~/.codex/sessions/<year>/<month>/<day>/rollout-*.jsonl`.

Codex can replace an idle one with `rollout-*.jsonl.zst`, and unpacks that again to resume it.
"""

import re
from collections.abc import Generator, Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from stillroom_events.errors import StillroomError
from stillroom_events.wire.codex_prompts import request_in
from stillroom_palace.model.entries import Abandoned, Content, Kind, Origin, Skip, storable
from stillroom_palace.store import wings
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.agents.codex_tools import Calls, text_of
from stillroom_palace.transfer.agents.watched import WatchedSource
from stillroom_palace.transfer.reading import compressed, jsonl, projects, tools, turns
from stillroom_palace.transfer.reading.base import Item, Record, read_ahead, stamp_of
from stillroom_palace.transfer.reading.jsonl import Row, text_field

_NOTICES = re.compile(
    r"\w+_(?:context|instructions|notification)|skill|subagents|turn_aborted|user_shell_command|user_action"
    r"|hook_prompt|recommended_plugins|system-reminder",
    re.IGNORECASE,
)
_APP_NOTICES = re.compile(rf"{_NOTICES.pattern}|[\w-]+-context", re.IGNORECASE)
_NOT_THE_USER = {
    "# AGENTS.md instructions": turns.BOILERPLATE,
    "Warning: apply_patch was requested via": turns.BOILERPLATE,
    "Warning: The maximum number of unified exec": turns.BOILERPLATE,
    "Another language model started to solve this problem": turns.SUMMARY,
}
_EDITOR_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_REQUEST = "## My request for Codex:"
_IMAGE_MARK = re.compile(r"<image(?: [^>]*)?>|</image>")
_WORKING_FOLDER = re.compile(r"<cwd>(.+?)</cwd>")
_UNSPOKEN_ITEMS = (
    "ghost_snapshot",
    "compaction",
    "tool_search_call",
    "tool_search_output",
    "additional_tools",
)


class Codex(WatchedSource):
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
        self._calls = Calls(cursor.state)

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
        if item.get("type") == "item_completed":
            done = turns.mapping(item.get("item"))
            if (contents := self._calls.completed(done)) != [turns.BOOKKEEPING]:
                cwd = unquote(text_field(done, "cwd").removeprefix("file://"))
                return Record(replace(self._origin(done), cwd=cwd or None), contents)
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
                parts = turns.blocks(item.get("content"))
                roles = _roles(item, len(parts))
                return [self._said(role, part) for role, part in zip(roles, parts, strict=True)]
            case "agent_message":
                return [Content("assistant", Kind.DELEGATION, text_of(item.get("content")))]
            case "reasoning":
                thought = text_of(item.get("content")) or text_of(item.get("summary"))
                return [Content("assistant", Kind.THINKING, thought)]
            case "function_call" | "custom_tool_call" | "local_shell_call":
                return [self._calls.opened(call_id, item)]
            case "web_search_call":
                return [tools.describe_call(call_id, "web_search", item.get("action"))[1]]
            case "function_call_output" | "custom_tool_call_output":
                return [self._calls.closed(call_id, text_of(item.get("output")))]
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
        words = turns.after_notices(text, _APP_NOTICES)
        opening = words.lstrip()
        if role != "user" or (text.strip() and not opening):
            return turns.BOILERPLATE
        if skip := next((skip for start, skip in _NOT_THE_USER.items() if opening.startswith(start)), None):
            return skip
        prompt = turns.prompt(request_in(words), to_subagent=bool(self._state.get("agent")))
        if isinstance(prompt, Skip) or (wrapped := _as_once_filed(text)) == prompt.text:
            return prompt
        return replace(prompt, formerly=replace(prompt, text=wrapped))


def _roles(message: Row, count: int) -> list[object]:
    """Return who wrote each part. Recent versions mark the parts that Codex sends in the user's name."""
    role = message.get("role")
    kinds = turns.mapping(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    if role != "user" or not isinstance(kinds, list) or len(kinds) != count:
        return [role] * count
    return [role if str(kind).partition(".")[0] in ("user", "unknown") else "host" for kind in kinds]


def _as_once_filed(text: str) -> str:
    """Return a prompt as palaces of format 1 hold it, with the desktop app's wrappers."""
    words = turns.after_notices(text, _NOTICES)
    is_from_editor = words.lstrip().startswith(_EDITOR_CONTEXT) and _REQUEST in words
    return words.partition(_REQUEST)[2].strip("\n") if is_from_editor else words


def _opens_a_turn(item: Row, content: Content | Skip) -> bool:
    return item.get("role") == "user" and content not in (turns.BOILERPLATE, turns.SUMMARY)
