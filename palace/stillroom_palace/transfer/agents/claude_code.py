"""Claude Code transcripts: `~/.claude/projects/<project>/<session>.jsonl` and the files beside them."""

import re
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from stillroom_events.hosts import OWN_AGENTS, is_headless
from stillroom_palace.model.entries import UNNAMED_AGENT, Content, Kind, Origin, Skip, storable, well_formed
from stillroom_palace.model.host_wording import without_wrappers
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.store.filing import DUPLICATE
from stillroom_palace.transfer.agents import claude_code_reports as reports
from stillroom_palace.transfer.agents.claude_code_queue import QUEUED, Queue
from stillroom_palace.transfer.agents.claude_code_rewinds import Rewinds
from stillroom_palace.transfer.agents.claude_code_wording import approved_plan, user_text
from stillroom_palace.transfer.agents.watched import WatchedSource
from stillroom_palace.transfer.reading import jsonl, private_passages, tools, turns
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.reading.jsonl import Row, text_field

LARGEST_SAVED_OUTPUT = 16_000_000
_SAVED_OUTPUT = re.compile(r"<persisted-output>\n.{0,200}?saved to: (.{1,2000})")
_SESSION_FOLDER = re.compile(r"[\w-]+")
_DETACHED = "HEAD"
_TOOL_LOADED = re.compile(r"Tool loaded\.(?:\n\[id:[^\]\n]+\])*\s*")
_PEOPLE = ("", "human")
_OWN_KEYS = {"sessionId", "leafUuid", "parentUuid", "isSnapshotUpdate"}


class ClaudeCode(WatchedSource):
    name = "claude-code"
    is_history = True

    def recognises(self, path: Path) -> bool:
        return any(
            "type" in row
            and (_OWN_KEYS & row.keys() or (row["type"] in ("user", "assistant") and "message" in row))
            for row in jsonl.first_rows(path)
        )

    def subagents(self, transcript: Path) -> list[Path]:
        return sorted((transcript.with_suffix("") / "subagents").glob("*.jsonl"))

    def read(self, path: Path, cursor: Cursor) -> Generator[Record | Skip]:
        transcript = _Transcript(path, cursor)
        for row in jsonl.rows(path, cursor):
            try:
                yield transcript.record(row)
            except RecursionError:
                yield Skip("too_deep")


class _Transcript:
    def __init__(self, path: Path, cursor: Cursor) -> None:
        self._path, self._cursor = path, cursor
        self._calls = turns.OpenCalls(cursor.state.setdefault("calls", {}))
        self._main = path.parent.parent if path.parent.name == "subagents" else path.with_suffix("")
        # The parent's transcript names an agent's type only when it starts, and by its id from then on.
        self._own_agents: list[str] = cursor.state.setdefault("own_agents", [])
        self._subagent = turns.mapping_in(path.with_suffix(".meta.json"))
        self._rewinds, self._queue = Rewinds(path, cursor), Queue(path, cursor)
        self._next_row_at = cursor.offset

    def record(self, row: Row | Skip) -> Record | Skip:
        offset, self._next_row_at = self._next_row_at, self._cursor.offset
        if isinstance(row, Skip):
            return row
        if row.get("type") == "queue-operation":
            queued = self._queue.follow(row, offset)
            return self._turn(queued) if queued else turns.BOOKKEEPING
        abandoned = self._rewinds.after(row)
        record = self._turn(_as_user_row(row) or row)
        if abandoned is None:
            return record
        return Record(self._origin(row), [record] if isinstance(record, Skip) else record.contents, abandoned)

    def _turn(self, row: Row) -> Record | Skip:
        if announced := reports.in_notification(row, self._own_agents):
            return Record(self._origin(row), announced)
        if reason := _reason_to_skip(row):
            return Skip(reason)
        origin = self._origin(row)
        if origin.agent_id and self._is_own_agent(row, origin.agent_id):
            return tools.RECALLED
        is_queued = text_field(row, "uuid").startswith(QUEUED)
        if self._repeats_its_call(row) or (not is_queued and self._queue.is_repeat(row)):
            return Skip(DUPLICATE)
        contents = [
            self._content(row, block, origin) for block in turns.blocks(row["message"].get("content"))
        ]
        contents = private_passages.continued(contents, text_field(row["message"], "id"), self._cursor.state)
        return Record(origin, reports.in_result(row, contents) or contents)

    def _is_own_agent(self, row: Row, agent_id: str) -> bool:
        types = (self._subagent.get("agentType"), row.get("attributionAgent"))
        if agent_id not in self._own_agents and any(name in OWN_AGENTS for name in types):
            self._own_agents.append(agent_id)
        return agent_id in self._own_agents

    def _repeats_its_call(self, row: Row) -> bool:
        """A subagent's first message is the prompt of the call that started it, which the parent holds."""
        return (
            self._cursor.line == 1
            and row["type"] == "user"
            and "toolUseId" in self._subagent
            and Path(f"{self._main}.jsonl").is_file()
        )

    def _origin(self, row: Row) -> Origin:
        state = self._cursor.state
        # The first directory is the project: later ones follow the agent's `cd`.
        directory = well_formed(text_field(row, "cwd"))
        if "project" not in state and directory and "\0" not in directory:
            state["project"] = _started_in(directory, self._main.parent.name)
        state["at"] = jsonl.moment(row.get("timestamp")) or state.get("at") or self._path.stat().st_mtime
        session_id = text_field(row, "sessionId") or self._main.name
        if "gitBranch" in row:
            branch = text_field(row, "gitBranch")
            state["branch"] = storable(branch) if branch != _DETACHED else ""
        if entrypoint := text_field(row, "entrypoint"):
            # A chat window that is built on the SDK can say that a person typed.
            if text_field(row.get("origin"), "kind") == "human":
                state["attended"] = entrypoint
            state["headless"] = is_headless(entrypoint) and state.get("attended") != entrypoint
        return Origin(
            authored_at=state["at"],
            record_id=text_field(row, "uuid") or f"{session_id}:{self._cursor.line}",
            session_id=session_id,
            agent_id=(text_field(row, "agentId") or UNNAMED_AGENT) if row.get("isSidechain") else None,
            project=state.get("project"),
            source_file=str(self._path),
            source_line=self._cursor.line,
            branch=state.get("branch") or None,
            headless=state.get("headless"),
            cwd=directory or None,
        )

    def _content(self, row: Row, block: Row, origin: Origin) -> Content | Skip:
        match block.get("type"):
            case "text" if row["type"] == "user":
                return self._typed(row, text_field(block, "text"), origin)
            case "text":
                return Content("assistant", Kind.MESSAGE, text_field(block, "text"))
            case "thinking":
                return Content("assistant", Kind.THINKING, text_field(block, "thinking"))
            case "tool_use" | "server_tool_use":
                return self._call(block)
            case "tool_result":
                return self._result(row, block)
            case "image" | "document":
                return turns.NOT_TEXT
        return turns.UNKNOWN_BLOCK

    def _typed(self, row: Row, text: str, origin: Origin) -> Content | Skip:
        """The output of a user's `! command` has no id: it belongs to the command before it."""
        if _TOOL_LOADED.fullmatch(text):
            return turns.BOILERPLATE
        if row.get("planContent") and text_field(row, "planContent") in text:
            return approved_plan(without_wrappers(text))
        content, state = user_text(text, to_subagent=origin.agent_id is not None), self._cursor.state
        if content is tools.RECALLED:
            state["own_command"] = True
        elif isinstance(content, Content) and state.pop("own_command", False) and content.is_result:
            return tools.RECALLED
        return content

    def _call(self, block: Row) -> Content | Skip:
        call_id = text_field(block, "id")
        call, content = tools.describe_call(call_id, text_field(block, "name"), block.get("input"))
        if text_field(block.get("input"), "task_id") in self._own_agents:
            call, content = replace(call, own=True), tools.RECALLED
        self._calls.keep(call_id, call)
        return content

    def _result(self, row: Row, block: Row) -> Content | Skip:
        call_id = text_field(block, "tool_use_id")
        parts = [text_field(part, "text") for part in turns.blocks(block.get("content"))]
        output = without_wrappers("\n".join(part for part in parts if part))
        if saved := _SAVED_OUTPUT.match(output):
            output = self._saved_output(PurePosixPath(saved[1])) or output
        call = self._calls.close(call_id)
        if call.own and (agent_id := text_field(row.get("toolUseResult"), "agentId")):
            self._own_agents.append(agent_id)
        return tools.describe_result(call_id, call, output, failed=bool(block.get("is_error")))

    def _saved_output(self, named: PurePosixPath) -> str | None:
        """Read a long output from beside the transcript. The path in its text is never followed."""
        folders = [self._main]
        # A fork's outputs stay with the session that it was forked from.
        if _SESSION_FOLDER.fullmatch(session := named.parent.parent.name):
            folders.append(self._main.parent / session)
        for path in (folder / "tool-results" / named.name for folder in folders):
            try:
                if path.is_file() and path.stat().st_size <= LARGEST_SAVED_OUTPUT:
                    return path.read_bytes().decode(errors="replace")
            except OSError:
                pass  # The preview in the transcript is all that is left.
        return None


def _reason_to_skip(row: Row) -> str | None:
    if row.get("type") == "api-request-blob":
        return "bookkeeping"  # The host's copy of a message that it sent to the model.
    if row.get("type") not in ("user", "assistant"):
        # A row that holds a message may be a new kind of turn, and should not pass for routine.
        return "unknown_type" if isinstance(row.get("message"), dict) else "bookkeeping"
    if not isinstance(row.get("message"), dict):
        return "malformed"
    if row.get("isCompactSummary"):
        return "compaction_summary"
    if text_field(row.get("origin"), "kind") == "task-notification":
        return "task_notification"
    if row.get("isMeta") or row["message"].get("model") == "<synthetic>":
        return "host_boilerplate"
    return "host_boilerplate" if row["type"] == "user" and _is_sent_by_host(row) else None


def _is_sent_by_host(row: Row) -> bool:
    """Tell whether a row in the user's name says that it comes from elsewhere: a timer, a skill, another session."""
    blocks = turns.blocks(row["message"].get("content"))
    if row.get("isSidechain") or any(block.get("type") == "tool_result" for block in blocks):
        return False
    return bool(
        text_field(row.get("origin"), "kind") not in _PEOPLE
        or row.get("promptSource") == "system"
        or row.get("sourceToolUseID")
        or row.get("isVisibleInTranscriptOnly")
    )


def _as_user_row(row: Row) -> Row | None:
    """What a user types while the agent is working is recorded only as an attachment."""
    typed = row.get("attachment")
    if not isinstance(typed, dict) or typed.get("type") != "queued_command":
        return None
    is_persons = not typed.get("isMeta") and text_field(typed.get("origin"), "kind") in _PEOPLE
    if typed.get("commandMode") != "prompt" or not is_persons:
        return None
    return {**row, "type": "user", "message": {"content": typed.get("prompt")}}


def _started_in(directory: str, folder_name: str) -> str:
    """A transcript's folder is named after the project, which a resumed session may have moved below."""
    candidates = (str(path) for path in PurePosixPath(directory).parents)
    return next((path for path in candidates if re.sub(r"[^A-Za-z0-9]", "-", path) == folder_name), directory)
