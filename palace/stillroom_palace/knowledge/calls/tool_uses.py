"""A tool's call together with its outcome, in whichever order the two were filed."""

import re
import sqlite3
from dataclasses import dataclass
from enum import Enum, auto

from stillroom_palace.model.entries import RESULT_KINDS, Kind, digest

SHELLS = ("bash", "shell", "shell_command", "exec_command", "run_shell_command")
# The first drawer of each entry.
HEADS = (
    "SELECT d.id AS drawer, d.drawer_id, e.* FROM entries e JOIN drawers d ON d.entry = e.id AND d.part = 0"
)
# Declined at the permission prompt, cancelled, or left running.
_NOT_RUN = re.compile(
    r"The user doesn't want|\[Request interrupted|Command running in background"
    r"|<tool_use_error>(?:Sibling tool call|Cancelled)|(?:Exit code \d+\s+)\[Request interrupted"
    r"|(?!Exit code).{0,200}(?:requires? approval|requested permissions)"
)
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

    @property
    def is_command(self) -> bool:
        return str(self.call["tool"]).lower() in SHELLS


def around(db: sqlite3.Connection, entry: sqlite3.Row) -> ToolUse | None:
    """Return the use that a call or a result is part of, if it is an edit or a command, or if it failed."""
    call = _half(db, entry, is_result=False) if entry["kind"] in RESULT_KINDS else entry
    if call is None or not call["target"]:
        return None
    result = _half(db, entry, is_result=True)
    has_failed = result is not None and result["kind"] == Kind.ERROR
    if call["kind"] != Kind.EDIT and str(call["tool"]).lower() not in SHELLS and not has_failed:
        return None
    if result is None:
        return ToolUse(call, None, "", _without_result(db, call))
    output = text_of(db, result)
    if _NOT_RUN.match(output) or result["kind"] == Kind.FEEDBACK:
        return ToolUse(call, result, output, Outcome.UNFINISHED)
    return ToolUse(call, result, output, Outcome.FAILED if result["kind"] == Kind.ERROR else Outcome.PASSED)


def head(db: sqlite3.Connection, drawer: int) -> sqlite3.Row:
    row: sqlite3.Row = db.execute(f"{HEADS} WHERE d.id = ?", (drawer,)).fetchone()
    return row


def text_of(db: sqlite3.Connection, entry: sqlite3.Row) -> str:
    query = """
        SELECT text FROM drawers WHERE entry = :entry
        AND (part < :ends OR part > (SELECT max(part) FROM drawers WHERE entry = :entry) - :ends) ORDER BY part
    """
    return "".join(row[0] for row in db.execute(query, {"entry": entry["id"], "ends": _ENDS}))


def _half(db: sqlite3.Connection, entry: sqlite3.Row, *, is_result: bool) -> sqlite3.Row | None:
    slot = digest(entry["session_id"], entry["call_id"], is_result)
    row: sqlite3.Row | None = db.execute(f"{HEADS} WHERE e.slot = ? ORDER BY nth DESC", (slot,)).fetchone()
    return row


def _without_result(db: sqlite3.Connection, call: sqlite3.Row) -> Outcome:
    """An empty result is never filed, and a failure is never empty. So silence is success once it is over."""
    if call["from_hook"]:
        return Outcome.PASSED
    following = """
        SELECT role FROM entries INDEXED BY entries_in_session
        WHERE session_id = :session_id AND agent_id IS :agent_id AND authored_at >= :authored_at
        AND (authored_at, id) > (:authored_at, :id) AND kind NOT IN ('call', 'edit', 'todo', 'delegation')
        ORDER BY authored_at, id LIMIT 1
    """
    row = db.execute(following, dict(call)).fetchone()
    if row is None:
        return Outcome.AWAITED
    return Outcome.UNFINISHED if row["role"] == "user" or call["kind"] == Kind.EDIT else Outcome.PASSED
