"""Cursor's transcripts, `~/.cursor/projects/<project>/agent-transcripts/<id>/<id>.jsonl`, and its databases."""

from collections.abc import Generator, Iterator
from pathlib import Path

from stillroom_palace.model.entries import Content, Kind, Origin, Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.agents import cursor_chats, cursor_editor
from stillroom_palace.transfer.agents import cursor_wording as wording
from stillroom_palace.transfer.reading import jsonl, projects, tools, turns
from stillroom_palace.transfer.reading.base import Record, RewrittenSource
from stillroom_palace.transfer.reading.jsonl import Row, text_field


class CursorAgent(RewrittenSource):
    name = "cursor"
    is_history = True

    def recognises(self, path: Path) -> bool:
        return (
            cursor_chats.recognises(path)
            or cursor_editor.recognises(path)
            or any(
                (row.get("type") == "turn_ended" and "agent-transcripts" in path.parts)
                or (
                    row.get("role") in ("user", "assistant")
                    and "type" not in row
                    and isinstance(row.get("message"), dict)
                )
                for row in jsonl.first_rows(path)
            )
        )

    def read(self, path: Path, cursor: Cursor) -> Generator[Record | Skip]:
        if path.name == cursor_chats.NAME:
            return cursor_chats.read(path)
        return cursor_editor.read(path) if path.name == cursor_editor.NAME else self._transcript(path, cursor)

    def _transcript(self, path: Path, cursor: Cursor) -> Generator[Record | Skip]:
        agent_id = path.stem if path.parent.name == "subagents" else None
        session_id = path.parent.parent.name if agent_id else path.stem
        project, repeats, modified_at = _project(path), turns.Repeats(path.stem), path.stat().st_mtime
        at: float | None = None
        for row in jsonl.rows(path, cursor):
            if isinstance(row, Skip):
                yield row
            elif row.get("role") not in ("user", "assistant"):
                yield turns.UNKNOWN_TYPE if "message" in row else turns.BOOKKEEPING
            else:
                parts = _parts(row)
                if row["role"] == "user":
                    at = wording.prompted_at("".join(text_field(part, "text") for part in parts)) or at
                contents = [_content(row["role"], part, to_subagent=agent_id is not None) for part in parts]
                origin = Origin(
                    at or modified_at,
                    repeats.id_of(contents),
                    session_id,
                    agent_id,
                    project,
                    str(path),
                    cursor.line,
                    dated=at is not None,
                    within_s=wording.MINUTE_S if at else 0,
                )
                yield Record(origin, contents)


def _parts(row: Row) -> list[Row]:
    return turns.blocks(turns.mapping(row.get("message")).get("content"))


def _content(role: str, part: Row, *, to_subagent: bool) -> Content | Skip:
    text = text_field(part, "text")
    match part.get("type"):
        case "text" if role == "user":
            return wording.prompt(text, to_subagent=to_subagent)
        case "text":
            return wording.reply(text)
        case "thinking":
            return Content("assistant", Kind.THINKING, text_field(part, "thinking"))
        case "tool_use":
            return wording.call(text_field(part, "id"), text_field(part, "name"), part.get("input"))[1]
        case "image":
            return turns.NOT_TEXT
    return turns.UNKNOWN_BLOCK


def _project(path: Path) -> str | None:
    slug = next((folder.parent.name for folder in path.parents if folder.name == "agent-transcripts"), "")
    return projects.folder_with_slug(slug) or projects.from_tool_calls(
        _calls_made(path), lambda folder: bool(slug) and projects.slug(folder) == projects.slug(slug)
    )


def _calls_made(path: Path) -> Iterator[Content]:
    for row in jsonl.rows(path, Cursor()):
        for part in [] if isinstance(row, Skip) else _parts(row):
            if "input" in part:
                yield tools.locate(text_field(part, "name"), part["input"])
