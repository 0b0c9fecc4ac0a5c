"""Aider's `.aider.chat.history.md`, which lies in the project that it is about.

Aider puts `#### ` before the user's lines and `> ` before its own notices, and ends both with two spaces.
The rest is the model's. Those spaces tell a prompt from a heading in a reply, unless an editor has removed them.
Some of what Aider itself sends to the model is marked as the user's too.
"""

import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Content, Kind, Origin, Skip, digest
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading import projects, tools, turns
from stillroom_palace.transfer.reading.base import Record, Source

HISTORY = ".aider.chat.history.md"
_HEADER = "# aider chat started at "
_LINE_BREAK = "  "
_SPACE = re.compile(r"\s")
_CHAT_COMMAND = re.compile(r"/(?:ask|code|architect|context)\s+(?=\S)")
_OTHER_COMMAND = re.compile(r"/[a-z-]+(?:\s|$)|!")
_APPLIED = re.compile(r"^> (Applied edit to (.+?)) *$", re.MULTILINE)
_VERSION = re.compile(r"> Aider v(\d{1,9})\.(\d{1,9})")
# From this version on, a report of the tokens used follows a reply.
_REPORTS_USAGE = (0, 50)
_AFTER_REPLY = ("> Tokens: ", "> Applied edit to ", "> litellm.")
_THINKING = re.compile(r"<(thinking-content-[0-9a-f]{32})>(.*?)</\1>", re.DOTALL)
# The prompt of `/lint`, and a question that an earlier "all" or "skip all" has answered.
_NOT_THE_USER = re.compile(
    r"# Fix any errors below, if possible\.\n|(?>.*? \(Y\)es/\(N\)o/).* \[(?:Yes|No)\]: (?:all|skip)\Z"
)
_ARCHITECT = re.compile(r"architect\b")
_WATCHED = 'Find the "AI" comments below (marked with █)'
# The second form is for a language that Aider cannot parse.
_COMMENT = re.compile(r"^(?:█|  Line \d+: )(.*)", re.MULTILINE)
_HELP = re.compile(r"# Question: (.*?)\n\n# Relevant docs:\n", re.DOTALL)

Speaker = Literal["header", "user", "notice", "model"]
_MARKS: dict[str, Speaker] = {"####": "user", ">": "notice"}


class Aider(Source):
    name = "aider"
    is_history = True

    def recognises(self, path: Path) -> bool:
        if path.suffix.lower() != ".md" or not path.is_file():
            return False
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(200).lstrip().startswith(_HEADER) or path.name == HISTORY

    def read(self, path: Path, cursor: Cursor) -> Generator[Record | Skip]:
        state = cursor.state
        state.setdefault("at", path.stat().st_mtime)
        for speaker, first_line, lines in _blocks(path, cursor):
            if not (text := "\n".join(lines).strip("\n")).strip():
                continue
            if speaker == "header":
                started = text.removeprefix(_HEADER).strip()
                state.update(opening=_summed("", started), asked=False, replies=0, architect=False, plan=None)
                with suppress(ValueError, OverflowError):
                    # The only time that Aider records, and a local one.
                    state["at"] = datetime.fromisoformat(started).timestamp()
                yield turns.BOOKKEEPING
                continue
            if not state.get("asked"):
                state["opening"] = _summed(state.get("opening", ""), text)
            if speaker != "model" and _ARCHITECT.search(text):
                state["architect"] = True
            # The prompt that an `AI!` comment sets off is not recorded, so a chat can open with a reply.
            if speaker == "user" or (speaker == "model" and state.get("usage")):
                state["asked"] = True
            elif not state.get("asked"):
                yield turns.BOILERPLATE
                continue
            session_id = f"aider-{state['opening']}"
            state["replies"] = state.get("replies", 0) + (speaker == "model")
            # Prompts between two replies share an id, because Aider writes the words of `/ask` twice.
            record_id = f"{session_id}:{state['replies']}"
            project = projects.recorded(str(path.parent))
            origin = Origin(state["at"], record_id, session_id, None, project, str(path), first_line)
            if speaker == "model":
                yield Record(origin, _reply(text, state))
            else:
                yield Record(origin, [_prompt(text, state)] if speaker == "user" else _edits(text, record_id))


def _summed(earlier: str, text: str) -> str:
    """A chat is known by its opening: its time, Aider's notices about the project, and the first prompt.

    A path would change with a rename. The sum goes word by word, so line ends and where a read stopped do not count.
    """
    for word in text.split():
        earlier = digest(earlier, word)[:8].hex()
    return earlier


def _blocks(path: Path, cursor: Cursor) -> Iterator[tuple[Speaker, int, list[str]]]:
    """Yield each run of one speaker's lines with its first line's number, with the cursor just past it."""
    speaker: Speaker | None = None
    lines: list[str] = []
    fenced = False
    with path.open("rb") as file:
        file.seek(cursor.offset)
        for raw in file:
            line = raw.decode("utf-8-sig", "replace").rstrip("\r\n")
            if "\r" in line and line.lstrip("\r").startswith(_HEADER):
                raise StillroomError("its lines end in CR alone; save it with LF or CRLF")
            following = _speaker(line, speaker, lines[-1] if lines else "", fenced, cursor.state)
            if speaker and (following != speaker or following == "header"):
                yield speaker, _first_line(cursor, lines), lines
                lines, fenced = [], False
            speaker = following
            fenced ^= speaker == "model" and line.startswith("```")
            lines.append(line)
            cursor.offset, cursor.line = cursor.offset + len(raw), cursor.line + 1
    if speaker:
        yield speaker, _first_line(cursor, lines), lines


def _first_line(cursor: Cursor, lines: list[str]) -> int:
    blank = next((number for number, line in enumerate(lines) if line.strip()), 0)
    return cursor.line - len(lines) + 1 + blank


def _speaker(
    line: str, current: Speaker | None, previous: str, fenced: bool, state: dict[str, Any]
) -> Speaker:
    if line.startswith(_HEADER):
        state["usage"] = False
        return "header"
    marked = _MARKS.get(_SPACE.split(line, 1)[0])
    # A reply's own quotes and headings can end in two spaces too. A prompt follows an empty line.
    in_reply = current == "model" and state.get("usage") and not line.startswith(_AFTER_REPLY)
    if in_reply and (marked != "user" or previous):
        return "model"
    if marked == "notice" and (version := _VERSION.match(line)):
        state["usage"] = (int(version[1]), int(version[2])) >= _REPORTS_USAGE
    if marked and line.endswith(_LINE_BREAK):
        state["breaks"] = True
        return marked
    if marked and not state.get("breaks") and not fenced:
        return marked
    if current == "notice" and state.get("breaks") and not previous.endswith(_LINE_BREAK):
        return "notice"  # Only the first line of a long notice is marked.
    if marked == "notice" and current != "model":
        return "notice"
    return "model"


def _reply(text: str, state: dict[str, Any]) -> list[Content | Skip]:
    # No report of usage follows a reply that broke off. A reply never ends in spaces, so such lines are notices.
    rows = text.split("\n")
    while rows and rows[-1].startswith(">") and rows[-1].endswith(_LINE_BREAK):
        rows.pop()
    text = "\n".join(rows).rstrip("\n")
    contents: list[Content | Skip] = []
    if thinking := _THINKING.match(text):
        contents.append(Content("assistant", Kind.THINKING, thinking[2].strip("\n")))
        text = text[thinking.end() :].lstrip("\n")
    if state.get("architect"):
        state["plan"] = digest(*text.split()).hex()
    return [*contents, Content("assistant", Kind.MESSAGE, text)]


def _edits(notices: str, record_id: str) -> list[Content | Skip]:
    edits: list[Content | Skip] = []
    for notice, path in _APPLIED.findall(notices):
        call, asked = tools.describe_call(call_id := f"{record_id}:{path}", "edit", {"file_path": path})
        edits += [asked, tools.describe_result(call_id, call, notice, failed=False)]
    return edits or [turns.BOILERPLATE]


def _prompt(text: str, state: dict[str, Any]) -> Content | Skip:
    words = "\n".join(row[len("#### ") :].removesuffix(_LINE_BREAK) for row in text.split("\n"))
    # In architect mode, the reply is passed on to a second model as its prompt.
    is_plan = (plan := state.pop("plan", None)) and plan == digest(*words.split()).hex()
    if is_plan or _NOT_THE_USER.match(words):
        return turns.BOILERPLATE
    if words.startswith(_WATCHED):
        words = "\n".join(_COMMENT.findall(words)) or words
    elif question := _HELP.match(words):
        words = question[1]
    elif command := _CHAT_COMMAND.match(words):
        words = words[command.end() :]
    elif _OTHER_COMMAND.match(words):
        return turns.SLASH_COMMAND
    return Skip("empty") if words == "<blank>" else turns.prompt(words)
