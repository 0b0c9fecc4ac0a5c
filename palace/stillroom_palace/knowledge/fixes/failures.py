"""Keeping the table of failed calls, each with its remedy, in whichever order the calls are filed."""

import json
import sqlite3
import time

from stillroom_palace.knowledge.calls import shell, tool_uses
from stillroom_palace.knowledge.calls.tool_uses import Outcome, ToolUse
from stillroom_palace.knowledge.fixes import identity, remedies
from stillroom_palace.knowledge.fixes.identity import Nature
from stillroom_palace.store.queries import tool_calls
from stillroom_palace.store.queries.record import drawer, numbered

_ADD = """
    INSERT INTO failures (call, result, wing, session_id, authored_at, symptom, cause, nature)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)
"""


def record(db: sqlite3.Connection, use: ToolUse, error_lines: list[str]) -> None:
    """Record a command that failed, if its output says how."""
    command, line = use.call["target"], identity.symptom_line(use.output)
    only_looks = shell.parse(command).only_looks
    nature = identity.nature(
        command, use.output, line, only_looks=only_looks, is_hidden=use.outcome is not Outcome.FAILED
    )
    _add(db, use, line, nature, identity.error_key(use.call["wing"], error_lines))


def record_other(db: sqlite3.Connection, use: ToolUse) -> None:
    """Another tool's error is of the moment, unless it is a guard's, or the agent asked for what does not exist."""
    line, target = identity.symptom_line(use.output), use.call["target"]
    is_local = target and "://" not in target
    if identity.is_refusal(line) and (is_local or identity.names_a_guard(line)):
        _add(db, use, line, Nature.REFUSAL, None)
    elif not target and identity.unknown_argument(line, tool_uses.text_of(db, use.call)):
        _add(db, use, line, Nature.MISTAKE, None)


def _add(db: sqlite3.Connection, use: ToolUse, line: str, nature: Nature, cause: bytes | None) -> None:
    call = use.call
    if use.result and line:
        place = (call["drawer"], use.result["drawer"], call["wing"], call["session_id"], call["authored_at"])
        db.execute(_ADD, (*place, identity.symptom_key(call["wing"], line), cause, nature))


def note_call(db: sqlite3.Connection, call: sqlite3.Row) -> None:
    """Have the failures that this call may have mended read again."""
    db.execute(
        "UPDATE failures SET reach = NULL WHERE session_id = ?1 AND authored_at <= ?2 AND reach >= ?2",
        (call["session_id"], call["authored_at"]),
    )


def find_remedies(db: sqlite3.Connection, deadline: float) -> bool:
    """Work until a time on the monotonic clock, and return whether more remains."""
    while found := db.execute("SELECT call FROM failures WHERE reach IS NULL LIMIT 1").fetchone():
        (failure,) = tool_calls.failed(db, found)
        remedy = remedies.after(db, failure, output_of(db, failure))
        db.execute(
            "UPDATE failures SET reach = ?, mend = ?, change = ?, steps = ?, success = ? WHERE call = ?",
            (
                remedy.reach,
                remedy.mend,
                remedy.change,
                json.dumps([step["drawer"] for step in remedy.steps]),
                remedy.success and remedy.success["drawer"],
                failure["drawer"],
            ),
        )
        if time.monotonic() > deadline:
            return True
    return False


def output_of(db: sqlite3.Connection, failure: sqlite3.Row) -> str:
    return tool_uses.text_of(db, drawer(db, failure["result"]))


def asked_by(db: sqlite3.Connection, failure: sqlite3.Row) -> str:
    """Return its command or path, or the argument that named nothing, or else all that it was given."""
    if failure["target"]:
        return str(failure["target"])
    line = identity.symptom_line(output_of(db, failure))
    unknown = identity.unknown_argument(line, tool_uses.text_of(db, failure))
    return unknown or str(failure["text"].split("\n", 1)[-1])


def steps_of(db: sqlite3.Connection, failure: sqlite3.Row) -> list[sqlite3.Row]:
    """Return the steps of its remedy that have not been forgotten."""
    return numbered(db, json.loads(failure["steps"] or "[]"))
