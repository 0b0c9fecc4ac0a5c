"""Amplifier sessions: `~/.amplifier/projects/<project>/sessions/<id>/transcript.jsonl`.

Texts and ids are made as the capture module makes them, so that a captured session is not filed twice.
"""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

from stillroom_events.wire import amplifier_messages
from stillroom_palace.model.entries import Content, Kind, Origin, Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.agents.claude_code_wording import user_text
from stillroom_palace.transfer.reading import jsonl, projects, tools, turns
from stillroom_palace.transfer.reading.base import Record, RewrittenSource
from stillroom_palace.transfer.reading.jsonl import Row, text_field

_DEEPEST_CHILD = 20


class Amplifier(RewrittenSource):
    name = "amplifier"
    is_history = True

    def recognises(self, path: Path) -> bool:
        rows = list(jsonl.first_rows(path))
        if not any(row.get("role") in ("user", "assistant") and "content" in row for row in rows):
            return False
        # Many programs write roles and contents, so one of Amplifier's own marks is needed too.
        return path.name == "transcript.jsonl" or any(
            "hook_name" in turns.mapping(row.get("metadata"))
            or any("tool" in call for call in turns.blocks(row.get("tool_calls")))
            for row in rows
        )

    def read(self, path: Path, cursor: Cursor) -> Generator[Record | Skip]:
        session = _session(path)
        own_id = session.agent_id or session.session_id or ""
        calls, repeats, at = turns.OpenCalls({}), turns.Repeats(own_id), session.authored_at
        for row in jsonl.rows(path, cursor):
            if isinstance(row, Skip):
                yield row
            elif amplifier_messages.is_own_agent(own_id):
                yield tools.RECALLED
            else:
                contents = _contents(row, calls, to_subagent=session.agent_id is not None)
                metadata = turns.mapping(row.get("metadata"))
                written = jsonl.moment(metadata.get("timestamp") or row.get("timestamp"))
                at = written or at
                # A fork copies its rows with their times, which therefore serve as ids.
                record_id = f"amplifier:{written}" if written else repeats.id_of(contents)
                origin = replace(
                    session, authored_at=at, dated=bool(written), record_id=record_id, source_line=cursor.line
                )
                yield Record(origin, contents)


def _session(path: Path) -> Origin:
    in_place = path.name == "transcript.jsonl"
    notes = _notes(path.parent) if in_place else {}
    own_id = root_id = text_field(notes, "session_id") or (path.parent.name if in_place else path.stem)
    # A child's work belongs to the session that the user began. A fork has a parent too, but no underscore.
    for _ in range(_DEEPEST_CHILD):
        above = notes if root_id == own_id else _notes(path.parent.parent / Path(root_id).name)
        if "_" not in root_id or not text_field(above, "parent_id"):
            break
        root_id = above["parent_id"]
    project = projects.recorded(notes.get("working_dir"))
    if not project and path.parent.parent.name == "sessions":
        project = projects.folder_with_slug(path.parents[2].name)
    return Origin(
        authored_at=jsonl.moment(notes.get("created")) or path.stat().st_mtime,
        record_id=own_id,
        session_id=root_id,
        agent_id=own_id if root_id != own_id else None,
        project=project,
        source_file=str(path),
    )


def _notes(folder: Path) -> Row:
    return turns.mapping_in(folder / "metadata.json")


def _contents(row: Row, calls: turns.OpenCalls, *, to_subagent: bool) -> list[Content | Skip]:
    row = {**row, "metadata": turns.mapping(row.get("metadata"))}
    said = amplifier_messages.spoken(row)
    match row.get("role"):
        case "user":
            return [user_text(said, to_subagent=to_subagent) if said else turns.BOILERPLATE]
        case "assistant":
            return _reply(row, said, calls)
        case "tool":
            return [_result(row, calls)]
        case "system" | "developer":
            return [turns.BOILERPLATE]
    return [turns.UNKNOWN_TYPE]


def _reply(row: Row, said: str, calls: turns.OpenCalls) -> list[Content | Skip]:
    parts = turns.blocks(row.get("content"))
    thoughts = [text_field(part, "thinking") for part in parts if part.get("type") == "thinking"]
    # A call is listed among the blocks, beside them, or both.
    listed = [part for part in parts if part.get("type") in ("tool_call", "tool_use")]
    asked = {text_field(call, "id"): call for call in (*listed, *turns.blocks(row.get("tool_calls")))}
    contents: list[Content | Skip] = [Content("assistant", Kind.THINKING, thought) for thought in thoughts]
    contents.append(Content("assistant", Kind.MESSAGE, said))
    for call_id, call in asked.items():
        tool = text_field(call, "tool") or text_field(call, "name")
        contents.append(calls.open(call_id, tool, call.get("arguments", call.get("input"))))
    return contents


def _result(row: Row, calls: turns.OpenCalls) -> Content | Skip:
    call_id, written = text_field(row, "tool_call_id"), row.get("content")
    call, result = calls.close(call_id), turns.mapping(written)
    if "success" not in result:
        # Some orchestrators save the output alone.
        failed = result.get("returncode") or text_field(row, "content").startswith("Error: ")
        result = {"success": not failed, "output": result or written}
    output, failed = amplifier_messages.outcome(call.tool, result)
    if not output and not call.own:
        return Skip("empty")
    return tools.describe_result(call_id, call, output, failed=failed)
