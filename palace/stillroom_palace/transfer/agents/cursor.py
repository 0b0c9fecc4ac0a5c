"""Cursor's agent transcripts: `~/.cursor/projects/<project>/agent-transcripts/<id>/<id>.jsonl`."""

import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from stillroom_palace.model.entries import Content, Kind, Origin, Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading import jsonl, projects, tools, turns
from stillroom_palace.transfer.reading.base import Record, RewrittenSource
from stillroom_palace.transfer.reading.jsonl import Row, text_field

# Cursor tags everything that it adds, and the user's words too.
_NOTICES = re.compile(r"(?!user_query$)\w+[_-][\w-]+|timestamp|rules")
_TIME = re.compile(r"<timestamp>\w+, ([^<(]{1,40}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")
_HIDDEN_THOUGHT = "[REDACTED]"


class CursorAgent(RewrittenSource):
    name = "cursor"
    is_history = True

    def recognises(self, path: Path) -> bool:
        return any(
            row.get("role") in ("user", "assistant")
            and "type" not in row
            and isinstance(row.get("message"), dict)
            for row in jsonl.first_rows(path)
        )

    def read(self, path: Path, cursor: Cursor) -> Generator[Record | Skip]:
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
                    # Only prompts are dated, and only by later versions.
                    at = _moment("".join(text_field(part, "text") for part in parts)) or at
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
                )
                yield Record(origin, contents)


def _parts(row: Row) -> list[Row]:
    return turns.blocks(turns.mapping(row.get("message")).get("content"))


def _content(role: str, part: Row, *, to_subagent: bool) -> Content | Skip:
    text = text_field(part, "text")
    match part.get("type"):
        case "text" if role == "user":
            words = turns.after_notices(text, _NOTICES)
            if "<user_query>" in words:
                query = words.partition("<user_query>")[2]
                words = (query.rpartition("</user_query>")[0] or query).strip("\n")
            return turns.prompt(words, to_subagent=to_subagent) if words.strip() else turns.BOILERPLATE
        case "text":
            return Content("assistant", Kind.MESSAGE, text.rstrip().removesuffix(_HIDDEN_THOUGHT).rstrip())
        case "thinking":
            return Content("assistant", Kind.THINKING, text_field(part, "thinking"))
        case "tool_use" if "stillroom" in text_field(part.get("input"), "server"):
            return tools.RECALLED
        case "tool_use":
            return tools.describe_call(text_field(part, "id"), text_field(part, "name"), part.get("input"))[1]
        case "image":
            return turns.NOT_TEXT
    return Skip("unknown_block")


def _moment(text: str) -> float | None:
    if found := _TIME.search(text):
        clock, sign, hours, minutes = found.groups()
        ahead = timedelta(hours=int(hours or 0), minutes=int(minutes or 0)) * (-1 if sign == "-" else 1)
        with suppress(ValueError, OverflowError):
            return (datetime.strptime(clock, "%b %d, %Y, %I:%M %p").replace(tzinfo=UTC) - ahead).timestamp()
    return None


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
