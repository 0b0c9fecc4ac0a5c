"""GitHub Copilot CLI sessions: `~/.copilot/session-state/<session>/events.jsonl`, subagents included."""

import re
from collections.abc import Generator
from itertools import islice
from pathlib import Path

from stillroom_events.hosts import OWN_AGENTS
from stillroom_events.wire.copilot import outcome
from stillroom_palace.model.entries import Content, Kind, Origin, Skip, storable
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading import jsonl, projects, tools, turns
from stillroom_palace.transfer.reading.base import Item, Record, Source
from stillroom_palace.transfer.reading.jsonl import Row, text_field

_NOTICES = re.compile(r"system_(?:notification|reminder)|skill-context|current_datetime|reminder")
# What any hook adds to a result follows this line.
_GUIDANCE = re.compile(r'\n\nTool "[^"\n]{1,200}" \w+\. Additional guidance from \w+ hooks:\n')
# The sources of prompts that the host writes for itself.
_HOSTS_OWN = ("skill", "system", "autopilot", "hook", "instruction", "agent-")
# Only the system prompt tells of `copilot -p`.
_NO_PERSON = re.compile(r".{0,200}You are running in non-interactive mode")
_SYSTEM_PROMPT_WITHIN = 20
_USUAL_NAMES = {"old_str": "old_string", "new_str": "new_string", "file_text": "content"}


class Copilot(Source):
    name = "copilot"
    is_history = True
    lag_s = 0.5

    def recognises(self, path: Path) -> bool:
        return any(
            row.get("type") == "session.start" and "copilotVersion" in turns.mapping(row.get("data"))
            for row in jsonl.first_rows(path)
        )

    def read(self, path: Path, cursor: Cursor) -> Generator[Item]:
        session = _Session(path, cursor)
        for row in jsonl.rows(path, cursor):
            yield row if isinstance(row, Skip) else session.record(row)


class _Session:
    def __init__(self, path: Path, cursor: Cursor) -> None:
        self._path, self._cursor, self._state = path, cursor, cursor.state
        self._calls = turns.OpenCalls(cursor.state.setdefault("calls", {}))

    def record(self, row: Row) -> Record | Skip:
        state, kind, data = self._state, text_field(row, "type"), turns.mapping(row.get("data"))
        state["at"] = jsonl.moment(row.get("timestamp")) or state.get("at") or self._path.stat().st_mtime
        agent = text_field(row, "agentId") or text_field(data, "parentToolCallId") or None
        if kind == "subagent.started" and agent and data.get("agentName") in OWN_AGENTS:
            state.setdefault("own_agents", []).append(agent)
        if agent in state.get("own_agents", ()):
            return tools.RECALLED
        if kind in ("session.start", "session.resume", "session.context_changed") and not agent:
            self._note(data)
        if kind == "session.resume" and not agent:
            state["headless"] = None
        if kind == "system.message" and not agent:
            state["headless"] = _is_headless(row)
        elif kind == "user.message" and state.get("headless") is None:
            state["headless"] = self._headless_ahead()
        if contents := self._contents(kind, data, to_subagent=agent is not None):
            return Record(self._origin(row, agent), contents)
        return turns.SUMMARY if kind == "session.compaction_complete" else turns.BOOKKEEPING

    def _headless_ahead(self) -> bool | None:
        """A run's system prompt is written just after the user's first."""
        for row in islice(jsonl.rows(self._path, Cursor(offset=self._cursor.offset)), _SYSTEM_PROMPT_WITHIN):
            if text_field(row, "type") == "system.message" and not text_field(row, "agentId"):
                return _is_headless(row)
        return None

    def _note(self, data: Row) -> None:
        state, context = self._state, turns.mapping(data.get("context")) or data
        state["session"] = state.get("session") or text_field(data, "sessionId")
        state["project"] = state.get("project") or projects.recorded(context.get("cwd"))
        state["branch"] = storable(text_field(context, "branch")) or state.get("branch")

    def _origin(self, row: Row, agent: str | None) -> Origin:
        state = self._state
        session_id = state.get("session") or self._path.parent.name
        return Origin(
            authored_at=state["at"],
            record_id=text_field(row, "id") or f"{session_id}:{self._cursor.line}",
            session_id=session_id,
            agent_id=agent,
            project=state.get("project"),
            source_file=str(self._path),
            source_line=self._cursor.line,
            branch=state.get("branch"),
            headless=state.get("headless"),
        )

    def _contents(self, kind: str, data: Row, *, to_subagent: bool) -> list[Content | Skip]:
        call_id = text_field(data, "toolCallId")
        match kind:
            case "user.message":
                return [_prompt(data, to_subagent=to_subagent)]
            case "assistant.message":
                parts = ((Kind.THINKING, "reasoningText"), (Kind.MESSAGE, "content"))
                return [
                    Content("assistant", of, text) for of, key in parts if (text := text_field(data, key))
                ]
            case "tool.execution_start":
                arguments = _arguments(data.get("arguments"))
                return [self._calls.open(call_id, text_field(data, "toolName"), arguments)]
            case "tool.execution_complete":
                call = self._calls.close(call_id)
                error = text_field(data.get("error"), "message")
                written = error or text_field(data.get("result"), "content")
                output, failed = outcome(call.tool, _GUIDANCE.split(written, 1)[0])
                failed = failed or data.get("success") is False
                return [tools.describe_result(call_id, call, output, failed=failed)]
        return []


def _is_headless(system: object) -> bool:
    return bool(_NO_PERSON.match(text_field(turns.mapping(system).get("data"), "content")))


def _prompt(data: Row, *, to_subagent: bool) -> Content | Skip:
    """`content` is as typed. What the host and hooks add to it is in `transformedContent`."""
    text = text_field(data, "content")
    words = turns.after_notices(text, _NOTICES)
    is_hosts = not to_subagent and text_field(data, "source").startswith(_HOSTS_OWN)
    if is_hosts or data.get("isAutopilotContinuation") or (text.strip() and not words.strip()):
        return turns.BOILERPLATE
    return turns.prompt(words, to_subagent=to_subagent)


def _arguments(written: object) -> Row:
    """Name an edit's parts and a patch's first file as other hosts do, since remedies and exclusions read them."""
    fields = written if isinstance(written, dict) else turns.mapping(written) or {"input": written}
    if (path := tools.patched_file(text_field(fields, "input"))) is not None:
        return {"file_path": path, **fields}
    return {_USUAL_NAMES.get(name, name): value for name, value in fields.items()}
