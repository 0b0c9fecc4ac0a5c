"""A tool's call together with its outcome, in whichever order the two were filed."""

import re
import sqlite3
from dataclasses import dataclass
from enum import Enum, auto

from stillroom_palace.model.entries import RESULT_KINDS, Kind, digest
from stillroom_palace.store.queries import record, tool_calls

SHELLS = ("bash", "shell", "shell_command", "exec_command", "run_shell_command")
# Declined at the permission prompt, cancelled, or left running.
_NOT_RUN = re.compile(
    r"The user doesn't want|\[Request interrupted|Command running in background"
    r"|<tool_use_error>(?:Sibling tool call|Cancelled)|(?:Exit code \d+\s+)\[Request interrupted"
    r"|(?!Exit code).{0,200}(?:requires? approval|requested permissions)"
)
_COMMIT = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)", re.MULTILINE)
# Of a long output, only this many drawers at each end are read.
_ENDS = 12


class Outcome(Enum):
    PASSED = auto()
    FAILED = auto()
    # Refused, interrupted or left running.
    UNFINISHED = auto()
    AWAITED = auto()


@dataclass(frozen=True, slots=True)
class ToolUse:
    call: sqlite3.Row
    result: sqlite3.Row | None
    output: str
    outcome: Outcome


def is_command(call: sqlite3.Row) -> bool:
    return (call["tool"] or "").lower() in SHELLS


def commits_in(output: str) -> list[tuple[str, str]]:
    """Return the hash and subject of each commit that git reports having made."""
    return _COMMIT.findall(output)


def call_of(db: sqlite3.Connection, result: sqlite3.Row) -> sqlite3.Row | None:
    return _half(db, result, is_result=False)


def result_of(db: sqlite3.Connection, call: sqlite3.Row) -> sqlite3.Row | None:
    return _half(db, call, is_result=True)


def around(db: sqlite3.Connection, entry: sqlite3.Row) -> ToolUse | None:
    """Return the use that a call or a result is part of, if it is an edit or a command, or if it failed."""
    call = call_of(db, entry) if entry["kind"] in RESULT_KINDS else entry
    if call is None:
        return None
    result = result_of(db, entry)
    has_failed = result is not None and result["kind"] == Kind.ERROR
    is_work = call["kind"] == Kind.EDIT or is_command(call)
    if not (call["target"] if is_work else has_failed):
        return None
    if result is None:
        return ToolUse(call, None, "", _without_result(db, call))
    output = text_of(db, result)
    if _NOT_RUN.match(output) or result["kind"] == Kind.FEEDBACK:
        return ToolUse(call, result, output, Outcome.UNFINISHED)
    return ToolUse(call, result, output, Outcome.FAILED if result["kind"] == Kind.ERROR else Outcome.PASSED)


def text_of(db: sqlite3.Connection, entry: sqlite3.Row) -> str:
    return record.text_at_ends(db, entry["entry"], _ENDS)


def _half(db: sqlite3.Connection, entry: sqlite3.Row, *, is_result: bool) -> sqlite3.Row | None:
    return record.head_in_slot(db, digest(entry["session_id"], entry["call_id"], is_result))


def _without_result(db: sqlite3.Connection, call: sqlite3.Row) -> Outcome:
    """An empty result is never filed, and a failure is never empty. So silence is success once it is over."""
    if call["from_hook"]:
        return Outcome.PASSED
    if (role := tool_calls.next_role(db, call)) is None:
        return Outcome.AWAITED
    return Outcome.UNFINISHED if role == "user" or call["kind"] == Kind.EDIT else Outcome.PASSED
