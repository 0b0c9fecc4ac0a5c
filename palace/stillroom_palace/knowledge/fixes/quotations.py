"""Quoting a failure and its remedy briefly, with the words that differ in view."""

import sqlite3
from collections.abc import Collection
from itertools import groupby

from stillroom_palace.knowledge.calls import tool_uses
from stillroom_palace.knowledge.fixes import commands, failures, identity, remedies
from stillroom_palace.knowledge.fixes.remedies import Mend
from stillroom_palace.model.entries import Kind
from stillroom_palace.model.quoting import Quotation, inert
from stillroom_palace.store.queries import record

_CALL_CHARS, _ERROR_CHARS, _HEADING_CHARS = 80, 120, 60
_OPENING_WORDS, _MOST_DIFFERING = 3, 3
_LONGEST_STEP = 1600
_CUT = "[…]"


def of_pitfall(db: sqlite3.Connection, failure: sqlite3.Row, *, is_mended: bool) -> list[Quotation]:
    error = record.drawer(db, failure["result"])
    line = _error_line(tool_uses.text_of(db, error), goes_on=failure["nature"] != identity.Nature.VERDICT)
    success = record.drawer(db, failure["success"]) if is_mended else None
    failed = failures.asked_by(db, failure)
    dropped, gained = commands.difference(failed, success["target"] if success else "")
    blamed = {word for word in dropped if word.strip("\"'-,()") in line} or (dropped if success else set())
    verb = "ran" if tool_uses.is_command(failure) else failure["tool"]
    quoted = [_quote(failure, verb, _gist(failed, blamed)), _quote(error, "error", line)]
    if success is None:
        return quoted
    if failure["mend"] == Mend.RETRIED:
        return [*quoted, _quote(success, "worked when simply run again", _gist(success["target"], ()))]
    if failure["mend"] == Mend.CHANGED or not (steps := failures.steps_of(db, failure)):
        return [*quoted, _quote(success, "worked", _gist(success["target"], gained))]
    step = next((step for step in steps if step["kind"] == Kind.EDIT), steps[-1])
    text = of_step(db, step).text if step["kind"] == Kind.EDIT else _gist(step["target"], ())
    return [*quoted, _quote(step, "worked after", _clipped(text, _ERROR_CHARS))]


def of_step(db: sqlite3.Connection, call: sqlite3.Row) -> Quotation:
    if call["kind"] != Kind.EDIT:
        return _quote(call, "ran", inert(call["target"]))
    added, removed = remedies.changed_lines(db, call)
    change = "\n".join([*(f"+ {line}" for line in added), *(f"- {line}" for line in removed)])
    return _quote(call, "edited", inert(f"{call['room']}: {change}"[:_LONGEST_STEP]))


def _quote(row: sqlite3.Row, speaker: str, text: str) -> Quotation:
    return Quotation(row["drawer_id"], row["authored_at"], speaker, text, row["author"])


def _error_line(output: str, *, goes_on: bool) -> str:
    line = identity.symptom_line(output)
    heading = identity.heading_line(output, line)
    if goes_on and line.endswith(":"):
        # What it announces is on the next line.
        lines = [inert(each) for each in output[:4000].splitlines() if each.strip()]
        line = "\n".join(lines[lines.index(line) :][:2]) if line in lines else line
    # An error is recognised by how it opens.
    opening = f"{_clipped(heading, _HEADING_CHARS)} {_CUT} " if heading else ""
    return opening + _clipped(line, _ERROR_CHARS)


def _clipped(text: str, chars: int) -> str:
    """Keep both ends, since a long line often ends with its point."""
    if len(text) <= chars:
        return text
    opening, ending = text[: chars * 2 // 3], text[-(chars // 3) :]
    opening, ending = (
        opening.rpartition(" ")[0] if " " in opening[-15:] else opening,
        ending.partition(" ")[2],
    )
    return f"{opening} {_CUT} {ending}".rstrip()


def _gist(command: str, differing: Collection[str]) -> str:
    if len(command) <= _CALL_CHARS:
        return command
    words = command.split()
    places = [n for n, word in enumerate(words) if word in differing][:_MOST_DIFFERING]
    kept = {*range(_OPENING_WORDS), *places, *(n - 1 for n in places)}
    for n in range(_OPENING_WORDS, len(words)):
        if sum(len(words[k]) + 1 for k in kept | {n} if 0 <= k < len(words)) > _CALL_CHARS * 3 // 4:
            break
        kept.add(n)
    runs = groupby(enumerate(words), key=lambda word: word[0] in kept)
    return " ".join(
        " ".join(_short_word(word) for _, word in run) if is_kept else _CUT for is_kept, run in runs
    )


def _short_word(word: str) -> str:
    return word if len(word) <= _CALL_CHARS * 2 // 3 else f"{word[:8]}{_CUT}{word[-30:]}"
