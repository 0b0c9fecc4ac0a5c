"""Finding the fix that an error had before, and quoting it."""

import re
import sqlite3
from dataclasses import dataclass, replace

from stillroom_palace.entries import Kind
from stillroom_palace.fixes import identity
from stillroom_palace.graph import shell, tool_uses
from stillroom_palace.graph.tool_uses import HEADS, Outcome
from stillroom_palace.quoting import Quotation, fenced, inert

LONGEST_REMINDER = 800
_MOST_FAILURES = 20
_MOST_CALLS = 80
# Further from the failure than this, a success says little about what mended it.
_MOST_STEPS = 12
_QUOTED_STEPS = 3
_NEW_TEXT = re.compile(
    r"^(?:new_string|new_source|content):\s(.*?)(?=\n(?:replace_all|old_string):|\Z)", re.M | re.S
)
_OLD_TEXT = re.compile(r"^old_string:\s(.*?)(?=\n(?:replace_all|new_string):|\Z)", re.M | re.S)

_FAILURES = f"{HEADS} JOIN runs r ON r.call = d.id WHERE r.error = ? ORDER BY e.authored_at DESC LIMIT ?"
_CALLS_AFTER = """
    SELECT d.id AS drawer, d.drawer_id, e.*, r.passed, r.error
    FROM entries e INDEXED BY entries_in_session JOIN drawers d ON d.entry = e.id AND d.part = 0
    LEFT JOIN runs r ON r.call = d.id
    WHERE session_id = :session_id AND agent_id IS :agent_id AND wing = :wing AND authored_at >= :authored_at
    AND (authored_at, e.id) > (:authored_at, :id) AND (kind = 'edit' OR r.call IS NOT NULL)
    ORDER BY authored_at, e.id LIMIT :most
"""


@dataclass(frozen=True, slots=True)
class Fix:
    failure: sqlite3.Row
    steps: list[sqlite3.Row]
    success: sqlite3.Row


def find(db: sqlite3.Connection, error: bytes) -> Fix | None:
    """Return the latest fix of the error with this key."""
    failures = db.execute(_FAILURES, (error, _MOST_FAILURES)).fetchall()
    return next((fix for failure in failures if (fix := _after(db, failure, error))), None)


def _after(db: sqlite3.Connection, failure: sqlite3.Row, error: bytes) -> Fix | None:
    wanted = identity.purpose(failed := shell.parse(failure["target"]))
    steps: list[sqlite3.Row] = []
    for call in db.execute(_CALLS_AFTER, {**dict(failure), "most": _MOST_CALLS}).fetchall():
        if call["error"] == error or len(steps) > _MOST_STEPS:
            return None
        if call["kind"] == Kind.EDIT:
            if (use := tool_uses.around(db, call)) and use.outcome is Outcome.PASSED:
                steps.append(call)
        elif call["passed"]:
            line = shell.parse(call["target"])
            if call["target"] == failure["target"] or (wanted and wanted <= identity.purpose(line)):
                # The same command passing with nothing done is chance, and no fix.
                return (
                    Fix(failure, steps, call)
                    if steps or _launched_anew(failure, call, failed, line)
                    else None
                )
            if not identity.only_probes(line, failed):
                steps.append(call)
    return None


def _launched_anew(
    failure: sqlite3.Row, success: sqlite3.Row, failed: shell.Line, passed: shell.Line
) -> bool:
    """Tell whether the command was changed by more than its output options."""
    if len(failed.commands) != len(passed.commands):
        return len(passed.commands) > len(failed.commands)
    program = failed.work[0].words[0] if failed.work else "\n"
    return bool(failure["target"].partition(program)[0] != success["target"].partition(program)[0])


def reminder(db: sqlite3.Connection, fix: Fix) -> tuple[str, list[str]]:
    """Return the fenced quotations, and the drawers that they cite."""
    left_out = len(fix.steps) - _QUOTED_STEPS
    heading = "This error was met before. " + (
        "The command passed after these steps:" if fix.steps else "The command passed in this form:"
    )
    notes = [f"- ({left_out} more)"] if left_out > 0 else []
    # The first step answers the error, and the last ones are what made the command pass.
    quoted = [*fix.steps[:1], *fix.steps[1:][1 - _QUOTED_STEPS :]]
    quotations = [_quotation(db, step) for step in quoted]
    quotations.append(replace(_quotation(db, fix.success), speaker="passed"))
    room = LONGEST_REMINDER - len(
        fenced([heading, *notes, *(replace(q, text="").line() for q in quotations)])
    )
    # The shortest go first, so that the others get the room that they leave.
    by_length = sorted(range(len(quotations)), key=lambda n: len(quotations[n].text))
    for done, n in enumerate(by_length):
        share, text = room // (len(quotations) - done), quotations[n].text
        quotations[n] = replace(quotations[n], text=text if len(text) <= share else text[: share - 1] + "…")
        room -= len(quotations[n].text)
    first, *rest = (quotation.line() for quotation in quotations)
    return fenced([heading, first, *notes, *rest]), [quotation.drawer_id for quotation in quotations]


def _quotation(db: sqlite3.Connection, call: sqlite3.Row) -> Quotation:
    speaker, text = "ran", call["target"]
    if call["kind"] == Kind.EDIT:
        speaker, text = "edited", f"{call['room']}: {_change(tool_uses.text_of(db, call))}"
    return Quotation(call["drawer_id"], call["authored_at"], speaker, inert(text[: 2 * LONGEST_REMINDER]))


def _change(edit: str) -> str:
    """Return the lines that an edit removed and added, without those that only locate it."""
    old, new = ("\n".join(part.findall(edit)).splitlines() for part in (_OLD_TEXT, _NEW_TEXT))
    kept = set(old) & set(new)
    added, removed = ([line for line in lines if line not in kept and line.strip()] for lines in (new, old))
    return "\n".join([*(f"+ {line}" for line in added), *(f"- {line}" for line in removed)])
