"""What followed a failed call in its session: the same call put right, or the steps after which it passed."""

import math
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from stillroom_palace.knowledge.calls import changes, safeguards, shell, tool_uses
from stillroom_palace.knowledge.calls.tool_uses import Outcome
from stillroom_palace.knowledge.fixes import commands, identity
from stillroom_palace.knowledge.fixes.identity import Nature
from stillroom_palace.model.entries import Kind, digest
from stillroom_palace.store.queries import tool_calls

_MOST_CALLS = 80
# Further from the failure than this, a success says little about what mended it.
_MOST_STEPS = 12
_MOST_TRIES = 4
_OF_THE_MESSAGE = re.compile(r"(?i)\b(?:subject|header|commit[ -](?:message|msg))\b")


class Mend(StrEnum):
    # The call passed in another form.
    CHANGED = "changed"
    # It passed after other commands.
    PREPARED = "prepared"
    EDITED = "edited"
    # It passed with nothing done.
    RETRIED = "retried"


@dataclass(frozen=True, slots=True)
class Remedy:
    mend: Mend | None = None
    steps: Sequence[sqlite3.Row] = ()
    success: sqlite3.Row | None = None
    # The same for two remedies that did the same thing.
    change: bytes | None = None
    # No call after this time can alter it.
    reach: float = math.inf


def after(db: sqlite3.Connection, failure: sqlite3.Row, output: str) -> Remedy:
    """`failure` is the call's entry with its row of `failures`."""
    # Whatever passed after a refusal went round the guard.
    if failure["nature"] == Nature.REFUSAL or not tool_uses.is_command(failure):
        return Remedy(reach=failure["authored_at"])
    remedy = _read_on(db, failure, identity.symptom_line(output))
    failed = tool_uses.text_of(db, failure)
    waivers = safeguards.waivers(output) - set(failed.split())
    for call in (*remedy.steps, *filter(None, [remedy.success])):
        is_edit = call["kind"] == Kind.EDIT
        text = (
            "\n".join([call["target"], *changed_lines(db, call)[0]])
            if is_edit
            else tool_uses.text_of(db, call)
        )
        if safeguards.bypasses(text, failed) or not waivers.isdisjoint(text.split()):
            return Remedy(reach=remedy.reach)
    return remedy


def _read_on(db: sqlite3.Connection, failure: sqlite3.Row, error: str) -> Remedy:
    wanted = commands.purpose(failed := shell.parse(failure["target"]))
    steps: list[sqlite3.Row] = []
    found, tries = Remedy(), 0
    calls = tool_calls.steps_after(db, failure, _MOST_CALLS)
    for call in calls:
        if call["symptom"] == failure["symptom"] or len(steps) > _MOST_STEPS:
            return replace(found, reach=call["authored_at"])
        if call["kind"] == Kind.EDIT:
            if (use := tool_uses.around(db, call)) and use.outcome is Outcome.PASSED:
                steps.append(call)
                # Also if no run shows that it helped: the fault was taken to be in the code.
                found = found if found.mend or tries else Remedy(Mend.EDITED)
            continue
        tries += 1
        if not call["passed"]:
            continue
        line = shell.parse(call["target"])
        is_same = not any(commands.difference(failure["target"], call["target"]))
        if is_same or (wanted and wanted <= commands.purpose(line)):
            if not is_same and found.mend is Mend.CHANGED:
                return replace(found, reach=call["authored_at"])
            is_reworded = not steps and ("git commit",) in wanted and bool(_OF_THE_MESSAGE.search(error))
            is_changed = is_reworded or (not is_same and _launched_anew(failure, call))
            return _passed(db, failure, steps, call, is_changed=is_changed)
        if not found.mend and tries <= _MOST_TRIES and _corrects(failure, call, error):
            found = _changed(failure, call)
        if not commands.only_probes(line, failed):
            steps.append(call)
    return replace(found, reach=calls[-1]["authored_at"]) if len(calls) == _MOST_CALLS else found


def _corrects(failure: sqlite3.Row, call: sqlite3.Row, error: str) -> bool:
    if identity.no_tests_line(error):
        return commands.runs_the_same_tests(failure["target"], call["target"])
    # Leaving out the part that failed mends nothing.
    does_as_much = len(shell.parse(call["target"]).work) >= len(shell.parse(failure["target"]).work)
    is_verdict = failure["nature"] == Nature.VERDICT
    return does_as_much and commands.corrects(failure["target"], call["target"], error, is_verdict=is_verdict)


def _changed(failure: sqlite3.Row, success: sqlite3.Row) -> Remedy:
    # A check's own fixer is one remedy, whether or not the check was run again after it.
    if failure["nature"] == Nature.VERDICT and _names(success) != _names(failure):
        return Remedy(Mend.CHANGED, (), success, digest(*_names(success)))
    # Without their quotes, so that putting any one path in quotes is the same change.
    dropped, gained = (
        {word.replace('"', "").replace("'", "") for word in words}
        for words in commands.difference(failure["target"], success["target"])
    )
    return Remedy(Mend.CHANGED, (), success, digest(sorted(dropped - gained), sorted(gained - dropped)))


def _names(call: sqlite3.Row) -> list[str]:
    return [command.name for command in shell.parse(call["target"]).work]


def _passed(
    db: sqlite3.Connection,
    failure: sqlite3.Row,
    steps: list[sqlite3.Row],
    success: sqlite3.Row,
    *,
    is_changed: bool,
) -> Remedy:
    reach = success["authored_at"]
    if edit := next((step for step in steps if step["kind"] == Kind.EDIT), None):
        change = digest(*" ".join(changed_lines(db, edit)[0]).split())
        return Remedy(Mend.EDITED, steps, success, change, reach)
    if steps and shell.parse(steps[-1]["target"]).edits:
        return Remedy(Mend.EDITED, steps, success, digest(steps[-1]["target"]), reach)
    if is_changed and not (steps and _only_respells_a_path(failure, success)):
        return replace(_changed(failure, success), steps=steps, reach=reach)
    if steps:
        return Remedy(Mend.PREPARED, steps, success, digest(*_names(steps[-1])), reach)
    return Remedy(Mend.RETRIED, (), success, digest(Mend.RETRIED), reach)


def _only_respells_a_path(failure: sqlite3.Row, success: sqlite3.Row) -> bool:
    """Another way to the same folder mends nothing, where a step before it may have."""
    dropped, gained = (
        {word.rstrip("/").rpartition("/")[2] for word in words}
        for words in commands.difference(failure["target"], success["target"])
    )
    return dropped == gained


def _launched_anew(failure: sqlite3.Row, success: sqlite3.Row) -> bool:
    """Tell whether the command was changed by more than its output options."""
    failed, passed = shell.parse(failure["target"]), shell.parse(success["target"])
    if len(failed.commands) != len(passed.commands):
        return len(passed.commands) > len(failed.commands)
    program = failed.work[0].words[0] if failed.work else "\n"
    # The shell's reading of it is the same, so a word that differs was quoted.
    dropped, gained = commands.difference(failure["target"], success["target"])
    is_requoted = bool({word.strip("\"'") for word in dropped} & {word.strip("\"'") for word in gained})
    return is_requoted or failure["target"].partition(program)[0] != success["target"].partition(program)[0]


def changed_lines(db: sqlite3.Connection, edit: sqlite3.Row) -> tuple[list[str], list[str]]:
    """Return the lines that an edit added and removed, without those that only locate it."""
    made = changes.of(db, edit)
    old, new = (
        "\n".join(texts).splitlines()
        for texts in ([each.old or "" for each in made], [each.new for each in made])
    )
    kept = set(old) & set(new)
    return (
        [line for line in new if line not in kept and line.strip()],
        [line for line in old if line not in kept and line.strip()],
    )
